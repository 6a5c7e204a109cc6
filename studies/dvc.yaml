# `runs` in studies/params.yaml lists each study's sites. Paths start at the repository's root.
stages:
  imports:
    wdir: ..
    cmd: python -m studies.imports
    deps:
      - src/driftloc
      - studies/ablations.py
      - studies/audit.py
      - studies/audit_scores.py
      - studies/baselines.py
      - studies/calibration.py
      - studies/calibration_sites.py
      - studies/claims.py
      - studies/dann.py
      - studies/drift.py
      - studies/drift_scores.py
      - studies/drift_trials.py
      - studies/faults.py
      - studies/figures.py
      - studies/imports.py
      - studies/inputs.py
      - studies/observed.py
      - studies/page.py
      - studies/paired.py
      - studies/prior_art.py
      - studies/protocols.py
      - studies/standings.py
      - studies/stopping.py
      - studies/thinning.py
      - studies/tracking.py
      - studies/transfer.py
      - studies/upkeep.py
      - studies/upkeep_trials.py
      - studies/variants.py
      - studies/walk_sites.py
      - studies/walks.py
    outs: [data/.study-imports]
  standings:
    foreach: ${runs.standings}
    do:
      wdir: ..
      cmd: python -m studies.standings ${key}
      deps:
        - data/.study-imports/standings
        - data/${key}/collect
        - data/${key}/truth.parquet
      params:
        - studies/params.yaml: [standings, "runs.standings.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - routes
        - sites.${key}.routes
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/standings.json: {cache: false}
  tracking:
    foreach: ${runs.tracking}
    do:
      wdir: ..
      cmd: python -m studies.tracking ${key}
      deps:
        - data/.study-imports/tracking
        - data/${key}/reference
        - data/${key}/collect
      params:
        - studies/params.yaml: [tracking, "runs.tracking.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - routes
        - sites.${key}.routes
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/tracking.json: {cache: false}
  walks:
    foreach: ${runs.walks}
    do:
      wdir: ..
      cmd: python -m studies.walks ${key}
      deps:
        - data/.study-imports/walks
        - data/${key}/reference
      params:
        - studies/params.yaml: [walks, "runs.walks.${key}"]
      metrics:
        - reports/${key}/walks.json: {cache: false}
  drift:
    foreach: ${runs.drift}
    do:
      wdir: ..
      cmd: python -m studies.drift ${key}
      deps:
        - data/.study-imports/drift
        - data/${key}/reference
        - data/${key}/collect
        - data/${key}/test
        - data/${key}/truth.parquet
      params:
        - studies/params.yaml: [drift, "runs.drift.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/drift.json: {cache: false}
  upkeep:
    foreach: ${runs.upkeep}
    do:
      wdir: ..
      cmd: python -m studies.upkeep ${key}
      deps:
        - data/.study-imports/upkeep
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/truth.parquet
        - data/${key}/model.driftloc
        - data/${key}/state
        - data/${key}/scored.parquet
        - reports/${key}/metrics.json
        - reports/${key}/stages/adapt.json
      params:
        - studies/params.yaml: [upkeep, "runs.upkeep.${key}"]
      metrics:
        - reports/${key}/upkeep.json: {cache: false}
  audit:
    foreach: ${runs.audit}
    do:
      wdir: ..
      cmd: python -m studies.audit ${key}
      deps:
        - data/.study-imports/audit
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/steps
        - data/${key}/collect
        - data/${key}/probes
        - reports/${key}/probes.json
        - reports/${key}/forensics.json
      params:
        - studies/params.yaml: [audit, "runs.audit.${key}"]
        - augment
        - sites.${key}.augment
        - network
        - sites.${key}.network
        - train
        - sites.${key}.train
      metrics:
        - reports/${key}/audit.json: {cache: false}
  baselines:
    foreach: ${runs.baselines}
    do:
      wdir: ..
      cmd: python -m studies.baselines ${key}
      deps:
        - data/.study-imports/baselines
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/steps
        - data/${key}/truth.parquet
        - data/${key}/predict
      params:
        - studies/params.yaml: [baselines, "runs.baselines.${key}"]
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
      metrics:
        - reports/${key}/baselines.json: {cache: false}
  ablations:
    foreach: ${runs.ablations}
    do:
      wdir: ..
      cmd: python -m studies.ablations ${key}
      deps:
        - data/.study-imports/ablations
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/truth.parquet
      params:
        - studies/params.yaml: [ablations, "runs.ablations.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/ablations.json: {cache: false}
  transfer:
    foreach: ${runs.transfer}
    do:
      wdir: ..
      cmd: python -m studies.transfer ${key}
      deps:
        - data/.study-imports/transfer
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/truth.parquet
      params:
        - studies/params.yaml: [transfer, "runs.transfer.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/transfer.json: {cache: false}
  calibration:
    foreach: ${runs.calibration}
    do:
      wdir: ..
      cmd: python -m studies.calibration ${key}
      deps:
        - data/.study-imports/calibration
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/truth.parquet
      params:
        - studies/params.yaml: [calibration, "runs.calibration.${key}"]
        - decode
        - sites.${key}.decode
        - repair
        - sites.${key}.repair
        - mfsd
        - sites.${key}.mfsd
        - esc
        - sites.${key}.esc
        - features
        - sites.${key}.features
        - coral
        - sites.${key}.coral
        - augment
        - sites.${key}.augment
        - train
        - sites.${key}.train
        - network
        - sites.${key}.network
        - terms
        - sites.${key}.terms
        - area
        - sites.${key}.area
        - fusion
        - sites.${key}.fusion
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      metrics:
        - reports/${key}/calibration.json: {cache: false}
  # Led by the claims that the original write-up makes of csu.
  page:
    wdir: ..
    cmd: python -m studies.page csu
    params:
      - studies/params.yaml: [runs]
    deps:
      - data/.study-imports/page
      - studies/published.yaml
      - studies/templates
      - src/driftloc/report/templates
      - data/csu/reference
      - data/demo/reference
      - data/polyu/reference
      - data/uji/reference
      - data/wsr/reference
      - data/wsr_fixed/reference
      - reports/csu/metrics.json
      - reports/csu/audit.json
      - reports/csu/probes.json
      - reports/csu/diagnostics.json
      - reports/csu/forensics.json
      - reports/csu/gradcam.json
      - reports/csu/latency.json
      - reports/csu/figures
      - reports/wsr/tracking.json
      - reports/wsr_fixed/tracking.json
      - reports/demo/walks.json
      - reports/polyu/drift.json
      - reports/csu/drift.json
      - reports/demo/drift.json
      - reports/uji/upkeep.json
      - reports/csu/upkeep.json
      - reports/polyu/upkeep.json
      - reports/demo/upkeep.json
      - reports/csu/baselines.json
      - reports/polyu/baselines.json
      - reports/csu/ablations.json
      - reports/polyu/ablations.json
      - reports/csu/transfer.json
      - reports/csu/calibration.json
    outs:
      - reports/studies.html
      - reports/studies: {cache: false}
