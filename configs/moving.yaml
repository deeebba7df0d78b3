# Moving to a new city: the story of section 2 of Utgoff, Jensen and Lesser, "Inferring Task
# Structure From Data" (UMass TR 00-54). Cleaning is a sum, securing is a min, choosing an
# apartment is a max, and travel enables looking at apartments, as in the paper. The rest is ours:
# the agents, the other tasks and relations, and every number. Times are hours.
taems: 1
root: move
tasks:
  move: {qaf: sum, subtasks: [close_old_home, settle_in], deadline: 30}
  close_old_home: {qaf: min, subtasks: [clean, secure]}
  clean: {qaf: sum, subtasks: [clean_bedroom, clean_kitchen, clean_living_room]}
  secure: {qaf: min, subtasks: [secure_windows, secure_front_door, secure_back_door]}
  settle_in: {qaf: sum, subtasks: [travel, choose_apartment, deliver_furniture]}
  choose_apartment: {qaf: max, subtasks: [examine_a, examine_b, examine_c]}
methods:
  pack: {agent: mover, quality: 1, duration: [[5, 0.7], [8, 0.3]], cost: 40}
  deliver_furniture:
    agent: mover
    outcomes:
      - {name: intact, probability: 0.8, quality: 12, duration: 8, cost: 300}
      - {name: damaged, probability: 0.2, quality: 5, duration: 10, cost: 450}
  clean_bedroom: {agent: cleaner, quality: [[3, 0.4], [5, 0.6]], duration: [[3, 0.5], [4, 0.5]]}
  clean_kitchen: {agent: cleaner, quality: [[4, 0.3], [7, 0.7]], duration: [[4, 0.5], [6, 0.5]]}
  clean_living_room: {agent: [cleaner, mover], quality: [[2, 0.5], [6, 0.5]], duration: 4}
  secure_windows: {agent: cleaner, quality: [[9, 0.3], [20, 0.7]], duration: 2}
  secure_front_door: {agent: mover, quality: [[11, 0.3], [22, 0.7]], duration: 1}
  secure_back_door: {agent: cleaner, quality: [[8, 0.2], [19, 0.8]], duration: 1}
  travel: {agent: scout, quality: [[2, 0.25], [4, 0.75]], duration: [[4, 0.75], [8, 0.25]], cost: 120}
  examine_a: {agent: scout, quality: {uniform: [6, 16]}, duration: 3}
  examine_b:
    agent: scout
    outcomes:
      - {name: open, probability: 0.8, quality: [[10, 0.5], [18, 0.5]], duration: 4}
      - {name: taken, probability: 0.2, quality: 0, duration: 1}
  examine_c: {agent: scout, quality: [[7, 0.6], [21, 0.4]], duration: [[5, 0.5], [7, 0.5]]}
relations:
  - {kind: enables, from: travel, to: choose_apartment}
  - {kind: enables, from: pack, to: deliver_furniture}
  - {kind: enables, from: choose_apartment, to: deliver_furniture, delay: 1}
  - {kind: facilitates, from: pack, to: clean, quality_power: 0.25, duration_power: 0.25}
  - {kind: hinders, from: secure_front_door, to: pack, duration_power: 0.5}
