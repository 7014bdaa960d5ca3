# A camera's Secret is named like its DaemonSet, and its node carries the same veingate.io/camera label as its pod.
apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: naming
replacements:
  - source: {kind: DaemonSet, fieldPath: metadata.name}
    targets:
      - select: {kind: DaemonSet}
        fieldPaths: ["spec.template.spec.volumes.[name=site].projected.sources.1.secret.name"]
  - source: {kind: DaemonSet, fieldPath: "metadata.labels.[veingate.io/camera]"}
    targets:
      - select: {kind: DaemonSet}
        fieldPaths: ["spec.template.spec.nodeSelector.[veingate.io/camera]"]
        options: {create: true}
