# Defaults for every site. A site overrides them under `sites`, at the end.

collect:
  # The simulator, a public dataset, or your own survey `table`.
  source: simulator
  # Path of the survey table, absolute or from the project's folder.
  table: ''
  # Likewise, that of a table of its rooms' corners, if there is one.
  rooms: ''
  # A file whose change makes DVC collect again. For a `table` it must be data/<site>/checksums.txt.
  watch: ''

simulator:
  # Seed of the building and of everything that happens in it.
  seed: 0
  # Access points on each floor. A capture hears at most four.
  access_points: 3
  # Floors, each with the same grid.
  floors: 1
  # Reference points along x.
  columns: 10
  # Reference points along y.
  rows: 6
  # Metres between reference points.
  spacing: 2.0
  # Packets from each AP in a reference capture.
  packets: 300
  # Packets from each AP in a test capture.
  test_packets: 100
  # Test captures a day: half back on reference points, half between them.
  test_points: 20
  # Days after the survey on which test captures are taken.
  days: [1, 7, 21, 60]
  # The share of the survey's frames that are block acks. With any, the rest are beacons.
  acks: 0.0
  # The day from which the next four options hold. They number the APs from 1.
  change_day: 1
  # Changes of transmit power, which move the noise floor too.
  power_db: {}
  # APs that move to the opposite side of their floor.
  moved: []
  # APs that vanish.
  gone: []
  # APs that appear, and were absent before.
  new: []

decode:
  # Names for access points, by address. Without one, the address is the name.
  names: {}
  # Addresses that are no access point. A phone that went along is found without it.
  ignore: []
  # Reference points at which a transmitter must be heard to count as an access point.
  min_points: 3
  # Frames that count as hearing a transmitter at a point.
  min_frames: 10
  # Frames from which an access point counts in a take, if only by its RSSI.
  brief_frames: 3
  # With fixed receivers, the moving device's address. It is found without it.
  devices: []
  # The most frames of a link, and metres, in one piece of a walk.
  piece: [40, 2.0]
  # A walker's error midway between waypoints, as a share of a quarter of their distance.
  wander: 0.2

repair:
  # Packets of each reference take from which the radio's bins are learnt.
  sample: 200
  # A bin this far below the median one is removed.
  silent_db: 25.0
  # Where chance makes a larger share of bins equal, copies are faults only if they far exceed it.
  negligible_copies: 0.0001
  # The prior holds a channel's energy within this of its mean delay.
  delay_ns: 400.0
  # How many packets that prior is worth.
  prior_packets: 20
  # Added to the diagonal of the bins' covariance, as a share of the power.
  loading: 0.001
  # Below this, the outer bins at 20 MHz hold noise, as in a beacon. -1 is never.
  edge_coherence: 0.3

mfsd:
  # Reject packets of low multi-feature spectral depth (MFSD).
  enabled: true
  # Robust standard deviations above the reference's median outlyingness.
  cutoff: 5.0
  # The largest share of a take that is rejected.
  most_rejected: 0.4
  # Energy further than this from the mean delay counts against a packet.
  delay_ns: 400.0
  # The least spread that a feature is taken to have.
  smallest_scale: 0.02

esc:
  # Drop or down-weight packets of low eigen-space consistency (ESC) with their neighbours.
  enabled: true
  # Packets that share one pattern. Keep it well below the life of a channel state.
  run: 12
  # Drop a packet whose misfit is this many times its run's median. Weights fall from half of it.
  cutoff: 6.0
  # Replace amplitudes with their rank-1 projection. This erases the noise floor.
  project: false
  # The largest share of what is left of a take that is dropped.
  most_rejected: 0.4
  # Overlapping runs in which each packet is judged.
  staggers: 3
  # 1 - coherence that never counts against a packet, however quiet its run.
  harmless_misfit: 0.002

features:
  # The quantiles that describe a burst's timing and power.
  quantiles: [0.05, 0.25, 0.5, 0.75, 0.95]
  # Moments of a burst at which the profile and the paths are measured.
  moments: 5
  # The correlation above which two packets show one channel state.
  same_state: 0.96
  # Packets averaged for one moment. In a shorter burst the noise floor reads high.
  run: 20
  # Which eigenvalues of a run, counted from 0, make `variation`.
  run_ranks: [1, 2, 3, 4, 6, 9, 13, 18]
  # Bands on each side of DC in which the noise floor is measured.
  noise_bands: 14
  # Delays about the centre that a channel can hold, in samples of 50 ns. The rest is noise.
  channel_delays: [-8.0, 14.0]
  # The span of the delay profile, in samples at 20 MHz.
  profile_delays: [-6.0, 12.0]
  # Path strengths taken from the whole band.
  paths: 16
  # Path strengths taken from each half of it.
  half_band_paths: 10
  # Bins next to DC and to the band's ends, which filters distort, left out of the paths.
  edge: 2
  # The most bins in the subarray that resolves the paths.
  largest_subarray: 48
  # The most bands in which a fingerprint holds amplitude and phase.
  fading_bands: 30
  # How far a fingerprint's echoes reach either way, in units of 1 / bandwidth.
  echo_reach: 5
  # Packets per burst, the unit of the radio map and of validation.
  burst: 100
  # Packets of each reference take from which the radios' own response is learnt.
  sample: 128
  # The floor of a spectrum, as a share of the packet's power.
  deepest_fade: 0.0001

coral:
  # How drift is corrected. auto learns from its own confident answers and is safe on traffic from part of the site.
  # mean, coral, online_coral and transport match all traffic to the survey at full strength.
  method: auto
  # How far CORAL moves each covariance towards a sphere.
  shrinkage: 0.1
  # The share of its statistics that online_coral forgets per session.
  forgetting: 0.3
  # Added to the diagonal of each covariance.
  ridge: 0.001
  # Wider blocks are aligned in parts, so that covariances stay small.
  widest: 256
  # The most takes that a transport plan joins on either side.
  landmarks: 512
  # The plan's entropy weight, as a share of the mean cost.
  blur: 0.05
  # Sinkhorn iterations that find it.
  iterations: 200

augment:
  # W, the packets in one input of the network.
  window: 40
  # The blocks of features that go with each window.
  side: [timing, power, profile, paths, half_band_paths, noise, variation, balance, echoes, antenna_phase, stream_phase, stream_echoes, crossed_phase]
  # Vary each batch in training, in the next four ways.
  enabled: true
  # The spread of the share that is added of how two windows of one place differ.
  mixing: 0.7
  # That of each chain's gain, and of its tilt across the band.
  gain_db: 1.0
  # That of the timing offset, in samples.
  timing: 0.1
  # The chance that a block of features is replaced by its mean.
  dropped: 0.2

train:
  # Seeds the folds, the weights and the batches.
  seed: 0
  # The terms that a position may draw on. Validation weighs each. [network] gives the network's own answer.
  sources: [map, rssi, network, spots]
  # Folds of whole blocks of space that validate the maps.
  folds: 9
  # Takes that validation answers. A larger survey uses fewer of its folds.
  most_held_out: 800
  # Folds of whole blocks of space that validate the network.
  network_folds: 3
  # Passes over a link's windows. A small survey repeats within a pass.
  epochs: 8
  # Windows per step.
  batch: 64
  # Steps in a pass over a small survey.
  fewest_steps: 16
  # The peak of the one-cycle schedule.
  learning_rate: 0.005
  # AdamW's weight decay.
  weight_decay: 0.05
  # Where to train. auto takes a GPU when there is one.
  device: auto

network:
  # Width of the residual blocks and of each expert.
  channels: 32
  # Residual blocks. Each halves the time axis.
  blocks: 3
  # Experts in the mixture.
  experts: 3
  # Experts that run for each window. As many as `experts` makes it dense.
  active_experts: 2
  # Standardise each window as a whole, which removes gain.
  instance_norm: true
  # Squeeze-and-excitation in each block.
  excitation: true
  # Also give the experts the burst's physical features.
  side_input: true
  # The width that those features are reduced to.
  side_width: 64
  # Standard deviations at which each is clipped, so that none swamps the rest.
  side_limit: 5.0
  # The most points over which the experts give a posterior. With 0 they give x and y.
  cells: 64
  # How far the truth is spread over those points, as a share of their spacing.
  blur: 0.5
  # Dropout before the experts.
  dropout: 0.3
  # The weight of the loss that spreads windows over the experts.
  balance: 0.1

terms:
  map:
    # Candidate length scales, as multiples of the usual extent of a link's points.
    lengths: [0.0625, 0.125, 0.25, 0.5, 1.0, 2.0]
    # Least, greatest and number of candidate ratios of a field's variance to a point's own.
    ratios: [0.01, 10000.0, 25]
    # Per link. Kriging is cubic in them, so a denser survey has close ones merged.
    most_points: 300
    # Linear combinations of the features that are mapped.
    directions: 8
    # Points that a direction must be smooth across.
    neighbours: 4
    # How much more the scatter of bursts counts than that of points.
    burst_penalty: 4.0
    # The least regularisation of the directions. A survey of few bursts gets more.
    ridge: 0.01
    # Of the field's variance: directions picked for looking smooth at the points are less so elsewhere.
    selection_discount: 0.5
    # Of freedom of the Student t. Few make the map tolerant of outliers.
    degrees: 15.0
    # Retaken points, and as many visits, that each link's map remembers.
    most_sightings: 96
    # Over which a change is smooth, as a share of the link's extent.
    change_length: 0.35
    # By which a change must beat none, if retaken points show it, and if only traffic does.
    change_nats: [2.0, 4.0]
    # The blocks of features that are mapped.
    blocks: [timing, power, profile, paths, half_band_paths, noise, variation, balance]
    # Of a link in a take, after the filters, to be mapped with the noise floor and without it.
    fewest_packets: [15, 5]
  neighbours:
    # Of a link's level between takes near each other.
    scatter_db: 4.0
    # Nats for a link that only one of two takes hears.
    mismatch: 3.3
    # Over which a point speaks for cells, as a share of the area's reach.
    width: 0.25
  network:
    # Of freedom of the Student t about the network's answer.
    degrees: 4.0
  rssi:
    # Candidate length scales, as multiples of the usual extent of a link's points.
    lengths: [0.0625, 0.125, 0.25, 0.5, 1.0, 2.0]
    # Least, greatest and number of candidate ratios of a field's variance to a point's own.
    ratios: [0.01, 10000.0, 25]
    # Per link. Kriging is cubic in them, so a denser survey has close ones merged.
    most_points: 300
    # Of freedom of the Student t. Few make the map tolerant of outliers.
    degrees: 4.0
    # The step in which radios report RSSI.
    step_db: 1.0
    # Retaken points, and as many visits, that each link's map remembers.
    most_sightings: 96
    # Over which a change is smooth, as a share of the link's extent.
    change_length: 0.35
    # By which a change must beat none, if retaken points show it, and if only traffic does.
    change_nats: [2.0, 4.0]
    # Of one session, that must hear a new transmitter of CSI for it to be mapped.
    fewest_visits: 6
    # New transmitters of CSI that are mapped, by their RSSI alone.
    most_adopted: 32
  scans:
    # Metres between the nodes at which the map is kept, in a usual survey.
    node_spacing: 1.3
    # The most nodes. A larger site has them further apart.
    node_budget: 4000
    # The parts of a level's variation, each as metres and dB.
    scales: [[30.0, 6.0], [10.0, 7.0], [2.5, 3.0]]
    # What a node's readings share with no neighbour.
    fading_db: 2.0
    # Of one reading about the map.
    scatter_db: 4.0
    # Of freedom of the Student t. Few make the map tolerant of outliers.
    degrees: 4.0
    # How far all readings of a scan move together, by device, hand and body.
    common_db: 4.0
    # What a scan that misses an access point is worth, as a reading at the floor.
    silence: 0.1
    # Being heard is averaged over these metres in turn, each time with the last average worth this many scans.
    smoothing: [[5.0, 1.0], [1.2, 3.0]]
    # The least chance of hearing an access point, or of missing it.
    surprise: 0.02
    # Of a floor, that one access point's levels are kriged from.
    most_nodes: 200
    # Nodes, chosen by what is heard, at which a scan's levels are compared.
    most_candidates: 600
    # The fewest of those.
    fewest_candidates: 48
    # Beyond them, a node this far behind by what is heard is no candidate.
    candidate_nats: 40.0
    # BSSIDs whose difference scatters by less than this are one box.
    box_db: 2.2
    # The scatter of a device at rest. Scans that differ no more are one visit.
    repeat_db: 2.5
    # That must hear an access point before it is judged or mapped.
    fewest_visits: 4.0
    # Visits that should have heard an access point, after which it is gone.
    gone_after: 6.0
    # The same, after which one that the survey lacks is forgotten.
    forget_after: 200.0
    # How fast, when others go, an unvisited one's silence stops counting.
    turnover: 8.0
    # The map's own error, as metres and dB. No offset is in it.
    local_error: [3.0, 4.5]
    # Standard errors from which an offset is believed.
    offset_sigmas: 3.0
    # Smaller offsets, of a device or an access point, are left to the map.
    least_offset_db: 2.0
    # By which no map at all must beat an access point's for it to be changed.
    changed_nats: 3.0
    # Metres beyond where a new access point was heard to which it may carry.
    reach: 25.0
    # What an unlabelled visit is worth, as a share of a labelled scan.
    rate: 0.5
    # The most that one session, and all, add to a node.
    node_weights: [4.0, 12.0]
    # What a retaken scan is worth, in scans of the survey.
    retake_weight: 4.0
    # Access points that are learnt beside the survey's.
    most_new: 2000
    # The factor, up to a weight of 1, on the weight that validation gives.
    boldness: 2.0
    # Of a session, that are learnt from.
    most_scans: 4000
    # Scans kept from earlier sessions, to know a device that has not moved.
    remembered: 128
    # If a larger share of the access points seem changed at once, nothing is learnt.
    most_changed: 0.33
  spots:
    # A direction is damped once visits have spent this many fingerprints' variance on it.
    ridge: 1.5
    # A spot matches as its visits do that are within about this of its best. With 0, as their mean does.
    nearest_visit: 0.1
    # Folds of spots that measure how well a place matches by chance.
    chance_folds: 8
    # The spread of chance matches (Fisher's z) before any is measured.
    prior_spread: 0.35
    # How many measured matches that prior is worth.
    prior_pairs: 4
    # How far above the best chance match a true return may score, in standard deviations.
    separations: [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5]
    # How much more surely spots are ranked against each other than against chance.
    sharpness: 1.5
    # Fisher's z that a spot typically keeps with itself after days.
    aged_match: 0.55
    # The least prior that a take is at a surveyed spot.
    least_share: 0.0005
    # The greatest.
    most_share: 0.98
    # The blocks of a fingerprint, each with its share of the variance.
    blocks: {fading: 0.5, echoes: 2.0, antenna_phase: 1.0, stream_phase: 1.0, stream_echoes: 1.0, crossed_phase: 0.6, rssi: 1.0}
    # A block with fewer numbers than this gets a smaller share.
    full_width: 3
    # Fingerprints that correlate this well are of an antenna left alone.
    same_visit: 0.9
    # Nats for or against a spot, so that no one link overrules all else.
    most_evidence: 10.0
    # Unlabelled visits that each link remembers.
    most_visits: 256
    # Earlier labelled visits that a spot keeps when it is retaken.
    most_labelled: 32
    # The latest sessions that are judged again after each new one.
    revised_sessions: 24
    # How many times they are judged.
    sweeps: 4
    # Below this correlation, two visits of one session are to different places.
    elsewhere: 0.2
    # Above this one, they may well be to one place.
    same_place: 0.6
    # The odds that two unlike visits are to one spot all the same.
    revisit: 0.1
    # How many visits the prior share of takes on a spot is worth.
    share_prior_visits: 48

area:
  # The widest walkable gap between points, as a multiple of their long steps.
  reach: 2.0
  # The quantile of the steps between neighbouring points that is long.
  long_step: 0.9
  # Rows of points are joined across a wider gap too: up to this many long steps, and metres.
  aisle: [3.0, 5.0]
  # At a lonely point, the reach as a multiple of its nearest neighbour's.
  sparse_reach: 1.5
  # Shorter steps, in metres, are revisits or samples of a walk, and set no reach.
  stride: 0.3
  # Metres. On a floor with walks, a long step is at least this, or a quarter of its width.
  walk_step: 2.0
  # A cell further from any point than these metres, and this share of their spacing, may be in a wall.
  gap: [1.5, 0.75]
  # The most that counts against such a cell. It grows with the square of the metres beyond.
  gap_nats: 3.0
  # Cells along one reach.
  cells_per_reach: 10
  # Beside the reference points. A larger site gets larger cells.
  most_cells: 8000
  # The smallest cell, in metres.
  finest: 0.01

fusion:
  # Nats against a cell for each link heard now but not surveyed there.
  unsurveyed_penalty: 2.0
  # How much the maps count among spots, which hold some of the same evidence.
  map_say: 0.5
  # A take with fewer, after the filters, cannot measure the noise floor.
  fewest_packets: 15
  # The most Weiszfeld iterations towards the posterior's geometric median.
  median_steps: 200
  # The factor by which their stride grows while it helps.
  median_boost: 2.0
  # Nats from even under which a posterior's median may lie outside the area.
  flat: 0.3
  # Bursts of each held-out take on which the weights are fitted.
  sampled_bursts: 6
  # Folds that keep a take's own evidence out of the weights that answer it.
  weight_folds: 3
  # The most that a term can count.
  largest_weight: 5.0
  # Nats over the survey per unit of weight, so that luck earns a term nothing.
  sparsity: 1.0
  # Nats of gain over the survey that vouch for nothing. Weights shrink by their share.
  luck: 2.0
  # How far from its usual weight a term's is expected to lie on a new site.
  usual_spread: 0.5
  # Radii by which a held-out take must miss for its coordinates to be doubted.
  doubt: 2.5
  # The share of held-out bursts that fit better than the limit.
  misfit_quantile: 0.99
  # Nats added to that limit, beyond which a take is unfamiliar.
  misfit_margin: 3.0
  # The spread of a burst's `variation` from which the device may be moving.
  motion_db: 20.0
  # More nats that are then allowed, without the noise floor.
  motion_margin: 30.0

routes:
  # Metres between the steps of a route.
  step: 0.005
  # A walk whose frames lie more metres apart is no route. With 0, none is.
  coarsest: 0.02
  # Longer routes get longer steps, up to `coarsest`. Then walks are left out.
  most_steps: 20000
  # Metres by which a device that retraces a route is usually beside it.
  tolerance: 0.01
  # Linear combinations of a link's amplitudes and phases that are compared.
  directions: 10
  # Added to their variance over that distance, as a share of its mean.
  ridge: 0.1
  # Of freedom of the Student t about a step's pattern.
  degrees: 3.0
  # The chance that one link's pattern says nothing, as when someone passes.
  spoilt: 0.5
  # The scatter of RSSI about a route's level.
  level_db: 5.0
  # Seconds over which frames are averaged before they are followed.
  tick: 0.025
  # The filter steps once the pattern has changed as over this many tolerances.
  stride: 0.5
  # A pattern is more evidence once it differs by this share of what unrelated ones do.
  novelty: 0.15
  # The prior that a device is on a route when it is first heard.
  share: 0.2
  # The chance of joining or leaving a route, at each of those steps.
  switch: 0.002
  # That of turning round.
  turn: 0.02
  # How much one pattern foretells the next, off the routes.
  persistence: 0.1
  # How much a new pattern counts for being on a route. Neighbours err alike.
  say: 0.5

alarm:
  # Nats of evidence against a link's maps that make it suspect, and raise the alarm.
  limit: 3.0
  # Nats forgiven on each visit, so that traffic which says nothing never adds up.
  slack: 0.15
  # More, where the evidence is that of the maps, which is noisy.
  agreement_slack: 0.25
  # Nats from one visit, so that no odd take raises the alarm alone.
  most_per_visit: 1.5
  # The share of that evidence that is carried to the next session.
  memory: 0.5
  # Visits this near, as a share of the area's reach, err alike.
  same_error: 0.15
  # Traffic counts less if it ranges over less than this share of a link.
  wide_traffic: 0.6
  # Of a session, for each strongest link, on which links are judged.
  most_visits: 48
  # Of a link's RSSI or noise floor, that is looked for.
  largest_offset_db: 20
  # By which another offset must beat the one in force.
  offset_nats: 2.0
  # The least offset that `status` speaks of.
  notable_db: 3.0
  # Visits that should have heard a link with CSI, after which it is gone.
  gone_after: 6.0
  # Points that `status` advises, for each suspect link or else each floor.
  retake: 6
  # Retaken points that give a suspect link its say again.
  fewest_retaken: 3

tracker:
  # Typical speed of the device while it moves, in metres a second.
  speed: 0.8
  # Seconds over which earlier places are forgotten, which ends a wrong lock.
  memory: 60.0
  # Seconds over which fixes are averaged, which is also the lag.
  smoothing: 0.7
  # The least seconds in which a walker reaches a place whose errors are new.
  new_place: 2.0
  # The same while the CSI shows motion, when each fix averages over fading.
  new_fading: 0.8
  # The squared Hellinger distance between fixes of a device at rest.
  still: 0.01
  # The same, of one that is elsewhere.
  moved: 0.08
  # How much earlier places count while the CSI shows motion.
  moving_say: 0.5
  # In place of `memory`, while the fading shows the device to be at rest.
  rest_memory: 86400.0
  # By which another room must be likelier to gain on the one shown: on the move, and at rest.
  room_margin: [0.3, 0.9]
  # What it must gain to be shown, in seconds times that excess.
  room_patience: 0.3
  # How much louder or quieter than the surveyed one another moving device may be.
  device_db: 6.0

gradcam:
  # Reference windows to explain for each link.
  windows: 512
  # Share of subcarriers that the deletion check masks.
  deleted_share: 0.2
  # Random masks to compare the top-ranked one with.
  random_masks: 20

diagnostics:
  # The point whose pair of captures is shown. Without one, a pair of median drift.
  point: ''
  # Random splits that score the discriminator on that pair. Other pairs get one.
  splits: 15
  # The most pairs to average over. A larger survey is sampled evenly.
  pairs: 200

latency:
  # The values of W to time.
  windows: [10, 20, 40, 70, 100]
  # Timed calls for each figure.
  repeats: 200

# Sites
# DVC needs each to list every section.
sites:
  demo:
    collect:
      source: simulator
      watch: src/driftloc/__init__.py
    simulator: {}
    decode:
      names:
        02:00:00:00:00:01: AP1
        02:00:00:00:00:02: AP2
        02:00:00:00:00:03: AP3
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics: {}
    latency:
      repeats: 50
  csu:
    collect:
      source: csu
      watch: src/driftloc/surveys/datasets/csu.sha256
    simulator: {}
    decode:
      names:
        b8:3a:5a:b2:6e:70: AP1
        b8:3a:5a:b2:99:90: AP2
        b8:3a:5a:b2:67:90: AP3
        00:4e:35:ec:19:b0: AP4
        b8:3a:5a:b2:9c:70: AP5
        d0:d3:e0:97:c5:70: AP6
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics:
      point: '204_1'
    latency: {}
  polyu:
    collect:
      source: polyu
      watch: src/driftloc/surveys/datasets/polyu.sha256
    simulator: {}
    decode: {}
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics: {}
    latency: {}
  uji:
    collect:
      source: uji
      watch: src/driftloc/surveys/datasets/uji.sha256
    simulator: {}
    decode: {}
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics: {}
    latency: {}
  wsr:
    collect:
      source: wsr
      watch: src/driftloc/surveys/datasets/wsr.sha256
    simulator: {}
    decode:
      names:
        00:21:6a:3f:17:5a: tx2
        00:21:6a:30:d2:3c: tx3
        00:21:6a:b2:6e:fa: tx4
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics: {}
    latency: {}
  wsr_fixed:
    collect:
      source: wsr_fixed
      watch: src/driftloc/surveys/datasets/wsr.sha256
    simulator: {}
    decode: {}
    repair: {}
    mfsd: {}
    esc: {}
    features: {}
    coral: {}
    augment: {}
    train: {}
    network: {}
    terms: {}
    area: {}
    fusion: {}
    routes: {}
    alarm: {}
    tracker: {}
    gradcam: {}
    diagnostics: {}
    latency: {}

# Sites whose source is a table. Their captures are hashed on every run, so that a retaken one is noticed.
own_surveys: []
