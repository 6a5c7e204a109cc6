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
        - stages/collect.py
        - data/.imports/collect
        - ${item.collect.watch}
      params: [collect, "sites.${key}.collect", simulator, "sites.${key}.simulator"]
      outs:
        - data/${key}/collect
        - data/${key}/source.json
  decode:
    foreach: ${sites}
    do:
      cmd: python stages/decode.py ${key}
      deps:
        - stages/decode.py
        - data/.imports/decode
        - data/${key}/source.json
        - data/${key}/collect
      params: [decode, "sites.${key}.decode"]
      outs:
        - data/${key}/index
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
        - stages/forensics.py
        - data/.imports/forensics
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/reference
      params: [repair, "sites.${key}.repair"]
      outs:
        - data/${key}/repair
      metrics:
        - reports/${key}/forensics.json: {cache: false}
        - reports/${key}/stages/forensics.json: {cache: false}
  mfsd:
    foreach: ${sites}
    do:
      cmd: python stages/mfsd.py ${key}
      deps:
        - stages/mfsd.py
        - data/.imports/mfsd
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/reference
        - data/${key}/repair
      params: [mfsd, "sites.${key}.mfsd"]
      outs:
        - data/${key}/mfsd
      metrics:
        - reports/${key}/stages/mfsd.json: {cache: false}
  esc:
    foreach: ${sites}
    do:
      cmd: python stages/esc.py ${key}
      deps:
        - stages/esc.py
        - data/.imports/esc
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/reference
        - data/${key}/repair
        - data/${key}/mfsd
      params: [esc, "sites.${key}.esc"]
      outs:
        - data/${key}/esc
      metrics:
        - reports/${key}/stages/esc.json: {cache: false}
  features:
    foreach: ${sites}
    do:
      cmd: python stages/features.py ${key}
      deps:
        - stages/features.py
        - data/.imports/features
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/reference
        - data/${key}/repair
        - data/${key}/mfsd
        - data/${key}/esc
      params: [features, "sites.${key}.features"]
      outs:
        - data/${key}/features
      metrics:
        - reports/${key}/stages/features.json: {cache: false}
  coral:
    foreach: ${sites}
    do:
      cmd: python stages/coral.py ${key}
      deps:
        - stages/coral.py
        - data/.imports/coral
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/features
      params: [coral, "sites.${key}.coral"]
      outs:
        - data/${key}/coral
      metrics:
        - reports/${key}/stages/coral.json: {cache: false}
  augment:
    foreach: ${sites}
    do:
      cmd: python stages/augment.py ${key}
      deps:
        - stages/augment.py
        - data/.imports/augment
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/features
        - data/${key}/coral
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
        - stages/train.py
        - data/.imports/train
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/features
        - data/${key}/coral
        - data/${key}/augment
      params:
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
  export:
    foreach: ${sites}
    do:
      cmd: python stages/export.py ${key}
      deps:
        - stages/export.py
        - data/.imports/export
        - data/${key}/source.json
        - data/${key}/repair
        - data/${key}/mfsd
        - data/${key}/esc
        - data/${key}/features
        - data/${key}/coral
        - data/${key}/train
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
        - stages/adapt.py
        - data/.imports/adapt
        - data/${key}/source.json
        - data/${key}/index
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
        - stages/predict.py
        - data/.imports/predict
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/test
        - data/${key}/features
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
        - stages/evaluate.py
        - data/.imports/evaluate
        - data/${key}/source.json
        - data/${key}/index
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
        - stages/gradcam.py
        - data/.imports/gradcam
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/features
        - data/${key}/coral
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
        - stages/probes.py
        - data/.imports/probes
        - data/${key}/source.json
        - data/${key}/index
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
        - stages/diagnostics.py
        - data/.imports/diagnostics
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/collect
        - data/${key}/reference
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
        - stages/report.py
        - data/.imports/report
        - src/driftloc/report/templates
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/reference
        - data/${key}/repair
        - data/${key}/mfsd
        - data/${key}/esc
        - data/${key}/features
        - data/${key}/coral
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
        - reports/${key}/stages/decode.json
        - reports/${key}/stages/forensics.json
        - reports/${key}/stages/mfsd.json
        - reports/${key}/stages/esc.json
        - reports/${key}/stages/features.json
        - reports/${key}/stages/coral.json
        - reports/${key}/stages/augment.json
        - reports/${key}/stages/adapt.json
        - reports/${key}/stages/predict.json
      outs:
        - reports/${key}/report.html
        - reports/${key}/figures/decode.png: {cache: false}
        - reports/${key}/figures/forensics.png: {cache: false}
        - reports/${key}/figures/mfsd.png: {cache: false}
        - reports/${key}/figures/esc.png: {cache: false}
        - reports/${key}/figures/features.png: {cache: false}
        - reports/${key}/figures/coral.png: {cache: false}
        - reports/${key}/figures/augment.png: {cache: false}
        - reports/${key}/figures/train.png: {cache: false}
        - reports/${key}/figures/gradcam.png: {cache: false}
        - reports/${key}/figures/diagnostics.png: {cache: false}
        - reports/${key}/figures/cdf.png: {cache: false}
        - reports/${key}/figures/floor.png: {cache: false}
  # It measures this machine, so no other stage of a site depends on it.
  latency:
    foreach: ${sites}
    do:
      cmd: python stages/latency.py ${key}
      deps:
        - stages/latency.py
        - data/.imports/latency
        - data/${key}/source.json
        - data/${key}/index
        - data/${key}/collect
        - data/${key}/train
        - data/${key}/model.driftloc
      params: [latency, "sites.${key}.latency"]
      metrics:
        - reports/${key}/latency.json
