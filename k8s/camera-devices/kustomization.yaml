# For a camera or a light that is a device file of the node. Without a device plugin, only a privileged container
# may open one. It still runs as an ordinary user, so the files' groups decide which.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: veingate-capture
        namespace: veingate-cameras
      spec:
        template:
          spec:
            securityContext:
              supplementalGroups: [44] # video, on Debian and Ubuntu
            containers:
              - name: veingate
                securityContext: {privileged: true, allowPrivilegeEscalation: true}
                # The whole folder, so that a camera that is plugged in again is found again.
                volumeMounts:
                  - {name: devices, mountPath: /host/dev}
            volumes:
              - name: devices
                hostPath: {path: /dev, type: Directory}
