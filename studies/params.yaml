# Options of the studies. Those of the method itself come from ../params.yaml.

standings:
  # Of the site.
  versions: [whole, quarter, brief, one_link]
  # Quarters of the points, each drawn anew. A take's error is its mean over them.
  draws: 3
  # Test takes of a thinned version, evenly spread over the sessions.
  most_takes: 1500
  # The first and the last session that are scored. All are learnt from.
  sessions: []

tracking:
  # At which the walks are also played. Below 0 is backwards.
  speeds: [-1.0, 0.5, 2.0]

walks:
  # Of the first building. Settings were chosen on those below 10.
  seed: 100
  # Buildings of 400 square metres.
  floors: 2
  # Of the walk across each. That takes ten minutes.
  lanes: 24
  # Points along each side of the standing survey.
  grid: 10
  # Places at which a tag then rests.
  tests: 100
  # Of two floors and eight rooms.
  flats: 4
  # In each, one after another.
  stays: 15
  # How long each lasts.
  stay_s: 180.0

drift:
  # Longer reference captures are thinned to this.
  packets: 1200
  # Parts of the site that the guard is tried on, for each kind of survey.
  draws: 16
  # A pause this long between sessions is also tried with nothing learnt before it.
  gap_days: 42
  # Passes for the adversarial network and its control.
  epochs: 8

upkeep:
  # Runs of test sessions to score apart, each by its first and last.
  spans: {}
  # The most takes on which each kind of poor traffic is scored.
  scored: 1500
  # Of each fault.
  trials: 24
  # Parts of healthy sessions, on which false alarms are counted.
  healthy: 200
  # Draws of an offset for every link with CSI.
  offset_trials: 8
  # The largest of those offsets.
  largest_db: 12.0

audit:
  # Width of the audited network, which must fit the reference closely.
  channels: 64
  # Passes over its windows.
  epochs: 20
  # Also train on each capture's training packets dealt at random into new windows.
  redeal: true
  # Share of the reference windows that the random split holds out.
  held_out: 0.1

baselines:
  # Epochs without a better validation error that end a baseline's training.
  patience: 8
  # Ends training that patience has not ended. The output says where it did.
  most_epochs: 80
  # The most windows of one reference capture to train on.
  windows: 40
  # The rate at the start. It falls from there.
  learning_rate: 0.002

ablations:
  # Which kinds of ablation to run.
  groups: [packets, alignment, features, window, network]
  # Runs of each variant, from train.seed upwards.
  seeds: 3
  # Reference captures are thinned to this many packets of each access point.
  packets: 1200
  # The values of W to compare with augment.window.
  windows: [20, 70, 100]

transfer:
  # How many reference points the new access point gets.
  points: [3, 5, 10]
  # Seeded choices of those points, for each count.
  draws: 4
  # Reference captures are thinned to this many packets of each access point.
  packets: 800

calibration:
  # The sizes of each family's surveys. Each has a seed of its own.
  points: [4, 6, 9, 12, 16, 25, 36, 60, 100, 200]
  # Test captures of a simulated survey.
  tests: 30
  # Packets from each AP in a simulated capture.
  simulated_packets: 60
  # Shares of the site's points, each drawn anew.
  kept: [0.5, 0.5, 0.25, 0.25, 0.15, 0.15]
  # Metres between the two rows that each capture is split into.
  splits: [0.01, 0.2]
  # The site's reference captures are thinned to this many packets of each AP.
  packets: 600

# Sites
# The sites that each study runs on, each with its own values of the study's options.
runs:
  standings:
    uji:
      sessions: [m15, m25]
    csu:
      versions: [whole, quarter, brief, one_link, no_rssi]
    polyu:
      versions: [whole, quarter, brief]
    wsr:
      versions: [quarter, brief, one_link]
    wsr_fixed:
      versions: [quarter, brief, one_link]
  tracking:
    wsr: {}
    wsr_fixed: {}
  walks:
    demo: {}
  drift:
    polyu: {}
    csu: {}
    demo: {}
  upkeep:
    uji:
      spans:
        months 2 to 14: [m02, m14]
        months 15 to 25: [m15, m25]
        the second phone: [m25b, m25b]
    csu: {}
    polyu:
      spans:
        d19 to d24: [d19, d24]
        d25 and d26: [d25, d26]
    demo: {}
  audit:
    csu: {}
  baselines:
    csu: {}
    polyu: {}
  ablations:
    csu:
      groups: [packets, alignment, features, window]
    polyu:
      groups: [network]
  transfer:
    csu: {}
  calibration:
    csu: {}
