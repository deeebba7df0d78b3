"""Traces to model: BEFIT, the default search, outcomes and relations."""
