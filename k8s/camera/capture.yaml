# A DaemonSet stays through a node's drain, and stops the old pod before the new one opens the camera.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: veingate-capture
spec:
  template:
    spec:
      containers:
        - name: veingate
          args: [serve, capture, --config, /etc/veingate/veingate.ini]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "2", memory: 256Mi}
      volumes:
        - name: site
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: veingate-capture}
              - secret: {name: veingate-capture}
---
# Not headless: one fixed address, and never a choice of pods.
apiVersion: v1
kind: Service
metadata:
  name: veingate-capture
spec:
  ports: [{name: grpc, port: 7443}]
