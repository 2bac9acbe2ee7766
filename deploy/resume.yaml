# Finishes the teardowns whose client has gone. Set the image, and apply it: see docs/team.md.

# Whoever can run a Pod here can use the rights below, so put nothing else in it.
apiVersion: v1
kind: Namespace
metadata:
  name: safe-delete
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: resume, namespace: safe-delete }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: safe-delete-resume }
rules:
  # A member can be of any type. A hold, a keep and the take-over of a Lease are patches.
  - apiGroups: ['*']
    resources: ['*']
    verbs: [get, list, watch, patch, delete]
  # A run takes a Lease only where it could also make one, as it must if the Lease's Namespace is terminating.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # The Pod's journal goes with it, so these are what tells who finished a teardown.
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: safe-delete-resume }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: safe-delete-resume }
subjects: [{ kind: ServiceAccount, name: resume, namespace: safe-delete }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: resume, namespace: safe-delete }
spec:
  schedule: '*/5 * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next Job carries on.
      backoffLimit: 0
      # Well after --timeout, which ends with a diagnosis. This is for a Pod that never starts.
      activeDeadlineSeconds: 600
      # Otherwise the last failures would stay, and keep an alert firing, long after they were mended.
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          serviceAccountName: resume
          restartPolicy: Never
          nodeSelector: { kubernetes.io/os: linux }
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: resume
              # Build it from the Dockerfile, and push it to a registry of your own.
              image: registry.example.com/kubectl-safe-delete:v0.2.0
              args: [--resume, --all-namespaces, --yes, --timeout=4m]
              env:
                # Three quarters of the limit below.
                - { name: NODE_OPTIONS, value: --max-old-space-size=768 }
              resources:
                requests: { cpu: 100m, memory: 256Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts: [{ name: home, mountPath: /tmp }]
          volumes: [{ name: home, emptyDir: {} }]
