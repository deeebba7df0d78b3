"""BEFIT, from Utgoff, Jensen and Lesser, "Inferring Task Structure From Data" (2000)."""
