# Problem p5 of Utgoff, Jensen and Lesser, "Inferring Task Structure From Data" (UMass TR 00-54):
# no relations.
# The tree is the paper's. The paper gives no task names, agents, distributions or relation ends:
# those are ours, chosen so that every method decides the overall quality in some episodes.
taems: 1
root: goal
tasks:
  goal: {qaf: max, subtasks: [all_three, short_sum, long_sum]}
  all_three: {qaf: min, subtasks: [D, Q, Z]}
  short_sum: {qaf: sum, subtasks: [W, F, L]}
  long_sum: {qaf: sum, subtasks: [G, weakest, best, U, S]}
  weakest: {qaf: min, subtasks: [M, T, A]}
  best: {qaf: max, subtasks: [V, R, K]}
methods:
  D: {agent: ada, quality: [[31, 0.3], [58, 0.4], [97, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
  Q: {agent: ben, quality: [[37, 0.3], [64, 0.4], [89, 0.3]], duration: [[6, 0.6], [8, 0.4]]}
  Z: {agent: cy, quality: [[43, 0.3], [71, 0.4], [83, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  W: {agent: ada, quality: [[6.5, 0.3], [19, 0.4], [33.5, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  F: {agent: ben, quality: [[4.25, 0.3], [16.25, 0.4], [37.25, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
  L: {agent: cy, quality: [[8.75, 0.3], [21.5, 0.4], [29.75, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
  G: {agent: ada, quality: [[2.1, 0.3], [7.3, 0.4], [15.2, 0.3]], duration: [[6, 0.6], [8, 0.4]]}
  M: {agent: ben, quality: [[5.4, 0.3], [13.7, 0.4], [26.3, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  T: {agent: cy, quality: [[6.6, 0.3], [16.1, 0.4], [23.9, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  A: {agent: ada, quality: [[8.2, 0.3], [11.8, 0.4], [28.6, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
  V: {agent: ben, quality: [[1.3, 0.3], [8.9, 0.4], [17.4, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
  R: {agent: cy, quality: [[2.7, 0.3], [6.2, 0.4], [19.1, 0.3]], duration: [[6, 0.6], [8, 0.4]]}
  K: {agent: ada, quality: [[3.8, 0.3], [10.6, 0.4], [14.3, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  U: {agent: ben, quality: [[1.6, 0.3], [5.7, 0.4], [12.9, 0.3]], duration: [[4, 0.6], [6, 0.4]]}
  S: {agent: cy, quality: [[3.2, 0.3], [9.4, 0.4], [13.1, 0.3]], duration: [[2, 0.6], [4, 0.4]]}
