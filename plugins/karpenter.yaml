# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: karpenter
description: Karpenter's node pools, node claims and Nodes, and the node classes of its AWS provider.

rules:
  - name: replacements
    because: Karpenter launches a replacement until the NodePool is terminating
    source: &provisioner
      repository: kubernetes-sigs/karpenter
      version: v1.14.1
      path: pkg/controllers/provisioning/provisioner.go
    for: { kind: &pool NodePool.karpenter.sh }
    recreates:
      until: marked
      objects: { kind: &claim NodeClaim.karpenter.sh, is: dependent }

  - name: definition-first
    because: a NodePool that stays launches replacements until the CRD is terminating
    source: *provisioner
    for:
      kind: CustomResourceDefinition.apiextensions.k8s.io
      name: nodeclaims.karpenter.sh
      has: { kind: *pool, member: false }
    delegate: { objects: { resource: '{name}' } }

  - name: claim-leads
    because: Karpenter deletes and drains it once its NodeClaim is terminating
    source: &lifecycle { <<: *provisioner, path: pkg/controllers/nodeclaim/lifecycle/controller.go }
    for: &claims { kind: *claim, fields: &terminated { finalizers: &finalizer karpenter.sh/termination } }
    delegate: { objects: { kind: Node, is: dependent } }

  - name: cannot-keep-node
    because: Karpenter would delete {by}
    source: *lifecycle
    for: *claims
    deletes:
      objects: { kind: Node, is: dependent }
      fix: Keep the NodeClaim too.

  - name: machine
    because: its machine is terminated, with what is on its local disks
    source: *lifecycle
    for: *claims
    destroys: { data: false }

  - name: node-machine
    because: Karpenter deletes {by} too, and terminates the machine with what is on its local disks
    source: &termination { <<: *provisioner, path: pkg/controllers/node/termination/controller.go }
    for: &nodes { kind: Node, fields: *terminated }
    destroys: { data: false, by: { kind: *claim, is: owner, member: false } }

  - name: cannot-keep-claim
    because: Karpenter would delete {by}
    source: *termination
    for: *nodes
    deletes:
      objects: { kind: *claim, is: owner }
      fix: Keep the Node too.

  - name: drain-blockers-first
    because: it could keep {object} from draining
    source: &drain [*termination, { <<: *provisioner, path: pkg/utils/pod/scheduling.go }]
    for: *nodes
    before:
      first:
        - &undisturbed
          kind: Pod
          annotations: { karpenter.sh/do-not-disrupt: 'true' }
          fields: { spec.nodeName: '{name}', status.phase: [Pending, Running] }
        - kind: PodDisruptionBudget.policy
          unless: { labels: &labels { app.kubernetes.io/name: karpenter } }

  - name: do-not-disrupt
    because: Karpenter does not evict {by}, so the drain waits for that to end
    source: *drain
    for:
      <<: *nodes
      unless:
        &with-deadline {
          has: { kind: *claim, is: owner, fields: { spec.terminationGracePeriod: { present: true } } },
        }
    block:
      severity: warn
      hangs: true
      by: { <<: *undisturbed, member: false }
      fix: kubectl annotate {by} karpenter.sh/do-not-disrupt-

  - name: disrupted-at-deadline
    because: Karpenter deletes {by} when the grace period ends, although it is annotated do-not-disrupt
    source: { <<: *provisioner, path: pkg/controllers/node/termination/terminator/terminator.go }
    for: { <<: [*nodes, *with-deadline] }
    block:
      hazard: disruption
      by: { <<: *undisturbed, member: false }
      fix: Wait until it has finished.

  # Where the NodePool stays, marking the class is what stops it from launching replacements.
  - name: class-last
    because: a node class's finalizer waits for its NodeClaims to go
    source: &class
      repository: aws/karpenter-provider-aws
      version: v1.14.1
      path: pkg/controllers/nodeclass/controller.go
    for: &classes
      kind: EC2NodeClass.karpenter.k8s.aws
      fields: { finalizers: &class-finalizer karpenter.k8s.aws/termination }
    before:
      first: { kind: *claim, backRef: spec.nodeClassRef, has: { kind: *pool, is: owner, member: true } }

  - name: class-in-use
    because: its finalizer waits for {by} to go
    source: *class
    for: *classes
    breaks:
      hangs: true
      objects: { kind: *claim, backRef: spec.nodeClassRef, member: false }
      fix: kubectl describe {by}

  - name: pool-uses
    because: the pool can launch no more nodes
    source:
      - { <<: *provisioner, path: pkg/apis/v1/nodepool.go }
      - { <<: *provisioner, path: pkg/controllers/nodepool/readiness/controller.go }
    for: { kind: *pool }
    uses:
      references: [{ kind: '*NodeClass.*', at: spec.template.spec.nodeClassRef }]

  # As a reference, its class would always go after it. The two rules on classes above say when it must.
  - name: claim-uses
    because: it is launched from its class
    source: *class
    for: { kind: *claim }
    uses: { references: [] }

finalizers:
  - name: *finalizer
    source: [*lifecycle, *termination]
    clearedBy: Karpenter, once the Node is drained and its volumes are detached
    workloadLabels: *labels
    drains: true
    cleansUp: the machine
    leaks: the machine may go on running, and be billed
  - name: *class-finalizer
    source: *class
    clearedBy: Karpenter, once no NodeClaim uses the class
    workloadLabels: *labels
    cleansUp: the class's instance profiles and launch templates
    leaks: instance profiles and launch templates stay in AWS
