# The stages from forensics to coral follow `STEPS` in src/driftloc/steps/step.py. Studies are in studies/dvc.yaml.
stages:
  # Lists the modules that each script imports, so that an edit reruns only the stages that run it.
  imports:
    cmd: python stages/imports.py
    deps: [src/driftloc, stages]
    outs: [data/.imports]
  checksum:
    foreach: ${own_surveys}
    do:
      cmd: python stages/checksum.py ${item}
      always_changed: true
      outs:
        - data/${item}/checksums.txt: {cache: false}
  collect:
    foreach: ${sites}
    do:
      cmd: python stages/collect.py ${key}
      deps:
        - data/.imports/collect
        - ${item.collect.watch}
      params: [collect, "sites.${key}.collect", simulator, "sites.${key}.simulator"]
      outs:
        - data/${key}/collect
  decode:
    foreach: ${sites}
    do:
      cmd: python stages/decode.py ${key}
      deps:
        - data/.imports/decode
        - data/${key}/collect
      params: [decode, "sites.${key}.decode"]
      outs:
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/truth.parquet
      metrics:
        - reports/${key}/stages/decode.json: {cache: false}
  forensics:
    foreach: ${sites}
    do:
      cmd: python stages/forensics.py ${key}
      deps:
        - data/.imports/forensics
        - data/${key}/reference
      params: [repair, "sites.${key}.repair"]
      outs:
        - data/${key}/steps/repair
      metrics:
        - reports/${key}/forensics.json: {cache: false}
        - reports/${key}/stages/forensics.json: {cache: false}
  mfsd:
    foreach: ${sites}
    do:
      cmd: python stages/mfsd.py ${key}
      deps:
        - data/.imports/mfsd
        - data/${key}/reference
        - data/${key}/steps/repair
      params: [mfsd, "sites.${key}.mfsd"]
      outs:
        - data/${key}/steps/mfsd
      metrics:
        - reports/${key}/stages/mfsd.json: {cache: false}
  esc:
    foreach: ${sites}
    do:
      cmd: python stages/esc.py ${key}
      deps:
        - data/.imports/esc
        - data/${key}/reference
        - data/${key}/steps/repair
        - data/${key}/steps/mfsd
      params: [esc, "sites.${key}.esc"]
      outs:
        - data/${key}/steps/esc
      metrics:
        - reports/${key}/stages/esc.json: {cache: false}
  features:
    foreach: ${sites}
    do:
      cmd: python stages/features.py ${key}
      deps:
        - data/.imports/features
        - data/${key}/reference
        - data/${key}/steps/repair
        - data/${key}/steps/mfsd
        - data/${key}/steps/esc
      params: [features, "sites.${key}.features"]
      outs:
        - data/${key}/steps/features
      metrics:
        - reports/${key}/stages/features.json: {cache: false}
  coral:
    foreach: ${sites}
    do:
      cmd: python stages/coral.py ${key}
      deps:
        - data/.imports/coral
        - data/${key}/reference
        - data/${key}/steps/features
      params: [coral, "sites.${key}.coral"]
      outs:
        - data/${key}/steps/coral
      metrics:
        - reports/${key}/stages/coral.json: {cache: false}
  augment:
    foreach: ${sites}
    do:
      cmd: python stages/augment.py ${key}
      deps:
        - data/.imports/augment
        - data/${key}/reference
        - data/${key}/steps/features
        - data/${key}/steps/coral
      params: [augment, "sites.${key}.augment"]
      outs:
        - data/${key}/augment
      metrics:
        - reports/${key}/stages/augment.json: {cache: false}
  train:
    foreach: ${sites}
    do:
      cmd: python stages/train.py ${key}
      deps:
        - data/.imports/train
        - data/${key}/reference
        - data/${key}/steps/features
        - data/${key}/steps/coral
        - data/${key}/augment
      params:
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
      outs:
        - data/${key}/train
      metrics:
        - reports/${key}/validation.json: {cache: false}
      plots:
        - reports/${key}/plots/learning.csv: {cache: false, x: epoch, y: held_out_m}
  routes:
    foreach: ${sites}
    do:
      cmd: python stages/routes.py ${key}
      deps:
        - data/.imports/routes
        - data/${key}/reference
      params: [routes, "sites.${key}.routes"]
      outs:
        - data/${key}/routes.fit
  export:
    foreach: ${sites}
    do:
      cmd: python stages/export.py ${key}
      deps:
        - data/.imports/export
        - data/${key}/reference
        - data/${key}/steps
        - data/${key}/train
        - data/${key}/routes.fit
      params:
        - decode
        - sites.${key}.decode
        - augment
        - sites.${key}.augment
        - alarm
        - sites.${key}.alarm
        - tracker
        - sites.${key}.tracker
      outs:
        - data/${key}/model.driftloc
  adapt:
    foreach: ${sites}
    do:
      cmd: python stages/adapt.py ${key}
      deps:
        - data/.imports/adapt
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/model.driftloc
      outs:
        - data/${key}/state
      metrics:
        - reports/${key}/stages/adapt.json: {cache: false}
  predict:
    foreach: ${sites}
    do:
      cmd: python stages/predict.py ${key}
      deps:
        - data/.imports/predict
        - data/${key}/reference
        - data/${key}/test
        - data/${key}/steps/features
        - data/${key}/model.driftloc
        - data/${key}/state
      params: [augment, "sites.${key}.augment"]
      outs:
        - data/${key}/predict
      metrics:
        - reports/${key}/stages/predict.json: {cache: false}
  evaluate:
    foreach: ${sites}
    do:
      cmd: python stages/evaluate.py ${key}
      deps:
        - data/.imports/evaluate
        - data/${key}/reference
        - data/${key}/train
        - data/${key}/predict
        - data/${key}/truth.parquet
      outs:
        - data/${key}/scored.parquet
        - reports/${key}/predictions.parquet
      metrics:
        - reports/${key}/metrics.json: {cache: false}
      plots:
        - reports/${key}/plots/cdf.csv: {cache: false, x: default, y: share, x_label: error in metres}
  gradcam:
    foreach: ${sites}
    do:
      cmd: python stages/gradcam.py ${key}
      deps:
        - data/.imports/gradcam
        - data/${key}/reference
        - data/${key}/steps/features
        - data/${key}/steps/coral
        - data/${key}/augment
        - data/${key}/train
      params: [gradcam, "sites.${key}.gradcam"]
      outs:
        - data/${key}/gradcam
      metrics:
        - reports/${key}/gradcam.json: {cache: false}
  probes:
    foreach: ${sites}
    do:
      cmd: python stages/probes.py ${key}
      deps:
        - data/.imports/probes
        - data/${key}/reference
        - data/${key}/collect
      params: [decode, "sites.${key}.decode"]
      outs:
        - data/${key}/probes
      metrics:
        - reports/${key}/probes.json: {cache: false}
  diagnostics:
    foreach: ${sites}
    do:
      cmd: python stages/diagnostics.py ${key}
      deps:
        - data/.imports/diagnostics
        - data/${key}/reference
        - data/${key}/collect
        - data/${key}/test
      params: [diagnostics, "sites.${key}.diagnostics"]
      outs:
        - data/${key}/diagnostics
      metrics:
        - reports/${key}/diagnostics.json: {cache: false}
  report:
    foreach: ${sites}
    do:
      cmd: python stages/report.py ${key}
      deps:
        - data/.imports/report
        - src/driftloc/report/templates
        - data/${key}/reference
        - data/${key}/steps
        - data/${key}/augment
        - data/${key}/train
        - data/${key}/model.driftloc
        - data/${key}/scored.parquet
        - data/${key}/gradcam
        - data/${key}/diagnostics
        - reports/${key}/metrics.json
        - reports/${key}/forensics.json
        - reports/${key}/gradcam.json
        - reports/${key}/probes.json
        - reports/${key}/diagnostics.json
        - reports/${key}/stages
      outs:
        - reports/${key}/report.html
        - reports/${key}/figures: {cache: false}
  # It measures this machine, so no other stage of a site depends on it.
  latency:
    foreach: ${sites}
    do:
      cmd: python stages/latency.py ${key}
      deps:
        - data/.imports/latency
        - data/${key}/reference
        - data/${key}/collect
        - data/${key}/train
        - data/${key}/model.driftloc
      params: [latency, "sites.${key}.latency"]
      metrics:
        - reports/${key}/latency.json
