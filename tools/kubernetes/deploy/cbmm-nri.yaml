# SPDX-License-Identifier: GPL-2.0
# See docs/kubernetes.md.
apiVersion: v1
kind: Namespace
metadata:
  name: cbmm
  labels:
    # No lower level admits a hostPath.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cbmm-nri
  namespace: cbmm
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cbmm-nri
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cbmm-nri
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9847"
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      # All that it knows comes from the runtime.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # This and the two capabilities are only for the metrics of processes.
      hostPID: true
      containers:
        - name: plugin
          image: localhost/cbmm-nri:latest
          imagePullPolicy: IfNotPresent
          ports:
            - name: metrics
              containerPort: 9847
          readinessProbe:
            httpGet:
              path: /ready
              port: metrics
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          securityContext:
            # The socket and the cgroups' files are root's.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            capabilities:
              drop: [ALL]
              add: [DAC_READ_SEARCH, SYS_PTRACE]
          volumeMounts:
            - name: nri
              mountPath: /var/run/nri
              readOnly: true
            - name: cgroups
              mountPath: /sys/fs/cgroup
            - name: profiles
              mountPath: /etc/cbmm/profiles
              readOnly: true
      volumes:
        # The directory, since the runtime makes a new socket when it restarts.
        - name: nri
          hostPath:
            path: /var/run/nri
            type: DirectoryOrCreate
        - name: cgroups
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
        - name: profiles
          configMap:
            name: cbmm-profiles
            optional: true
