# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: fleet
description: Rancher Fleet's GitRepos, HelmOps and Bundles.

# An agent uninstalls a release once its BundleDeployment has gone, on this cluster too. Nothing waits for that, and
# this tool must not get ahead of the release's hooks, so the release's objects are listed and are no members.
rules:
  - name: bundles
    because: '{object} made it'
    source: &sources
      - &gitops
        repository: rancher/fleet
        version: v0.16.1
        path: internal/cmd/controller/gitops/reconciler/gitjob_controller.go
      - &finalize { <<: *gitops, path: internal/cmd/controller/finalize/finalize.go }
    for: &repository
      kind: GitRepo.fleet.cattle.io
      fields: { finalizers: &repository-finalizer fleet.cattle.io/gitrepo-finalizer }
    member:
      managed: true
      objects:
        &bundles { kind: &bundle Bundle.fleet.cattle.io, labels: { fleet.cattle.io/repo-name: '{name}' } }

  - name: chart-bundles
    because: '{object} made it'
    source: *finalize
    for: &chart
      kind: HelmOp.fleet.cattle.io
      fields: { finalizers: &chart-finalizer fleet.cattle.io/helmop-finalizer }
    member:
      managed: true
      objects: &chart-bundles { kind: *bundle, labels: { fleet.cattle.io/fleet-helm-name: '{name}' } }

  - name: deployments
    because: it deploys {object} to a cluster
    source: &bundle-controller { <<: *gitops, path: internal/cmd/controller/reconciler/bundle_controller.go }
    for: &deployed
      kind: *bundle
      fields: { finalizers: &bundle-finalizer fleet.cattle.io/bundle-finalizer }
    member:
      managed: true
      objects: &deployments
        kind: &deployment BundleDeployment.fleet.cattle.io
        namespace: '*'
        labels: { fleet.cattle.io/bundle-name: '{name}', fleet.cattle.io/bundle-namespace: '{namespace}' }

  # This is the Namespace on the cluster where Fleet runs, wherever the bundles go.
  - name: target-namespace
    because: '{object} has deleteNamespace'
    source: *finalize
    for: &purging
      - <<: *repository
        fields: { finalizers: *repository-finalizer, spec.deleteNamespace: true }
        unless: &keeping { fields: { spec.keepResources: true } }
      - { <<: *chart, fields: { finalizers: *chart-finalizer, spec.deleteNamespace: true }, unless: *keeping }
    member:
      managed: true
      despiteOwners: true
      objects: &target
        kind: Namespace
        name: '{spec.targetNamespace or spec.namespace}'
        unless:
          name:
            [default, kube-*, fleet-local, fleet-default, cattle-fleet-system, cattle-fleet-clusters-system]

  - name: repository-leads
    because: &leads Fleet deletes it
    source: *gitops
    for: *repository
    delegate: { objects: *bundles }

  - name: chart-leads
    because: *leads
    source: *finalize
    for: *chart
    delegate: { objects: *chart-bundles }

  - name: bundle-leads
    because: *leads
    source: *bundle-controller
    for: *deployed
    delegate: { objects: *deployments }

  - name: namespace-led
    because: *leads
    source: *finalize
    for: *purging
    delegate: { objects: *target }

  - name: redeployed
    because: Fleet reconciles it when its labels change, and may deploy it again
    source:
      - *gitops
      - *bundle-controller
      - { <<: *gitops, path: internal/cmd/agent/controller/bundledeployment_controller.go }
    for: [*repository, *chart, *deployed, kind: *deployment]
    undisturbed: {}

  - name: cannot-keep-bundles
    because: &would-delete Fleet would delete {by}
    source: *gitops
    for: *repository
    deletes: { objects: *bundles }

  - name: cannot-keep-chart-bundles
    because: *would-delete
    source: *finalize
    for: *chart
    deletes: { objects: *chart-bundles }

  - name: cannot-keep-deployments
    because: *would-delete
    source: *bundle-controller
    for: *deployed
    deletes: { objects: *deployments }

  - name: cannot-keep-namespace
    because: *would-delete
    source: *finalize
    for: *purging
    deletes: { objects: *target, fix: Set its spec.deleteNamespace to false first. }

  - name: release
    because: >-
      Fleet's agent uninstalls the release {status.release until :} from the cluster
      {labels[fleet.cattle.io/cluster] or namespace}, which this plan cannot check
    source: &agent
      - { <<: *gitops, path: internal/helmdeployer/delete.go }
      - { <<: *gitops, path: internal/helmdeployer/postrender.go }
    for:
      kind: *deployment
      fields: { status.release: '*' }
      unless:
        - &own-agent { name: fleet-agent* }
        # The agent goes by the release, which has the options that were applied last.
        - &kept
          fields: { spec.options.keepResources: true, status.appliedDeploymentID: '{spec.deploymentID}' }
        - fields: { spec.options.deleteCRDResources: true }
    block:
      hazard: blind-spots
      elsewhere: { ref: status.resources, except: &definition CustomResourceDefinition.apiextensions.k8s.io }
      fix: &keep-resources To leave that running, set keepResources and let Fleet deploy that first.

  - name: release-with-definitions
    because: >-
      Fleet's agent uninstalls the release {status.release until :} from the cluster
      {labels[fleet.cattle.io/cluster] or namespace}, with its CRDs, which this plan cannot check
    source: *agent
    for:
      kind: *deployment
      fields: { status.release: '*', spec.options.deleteCRDResources: true }
      unless: &left-running [*own-agent, *kept]
    block: { hazard: blind-spots, elsewhere: { ref: status.resources }, fix: *keep-resources }

  - name: claims
    because: >-
      Fleet's agent deletes the claims {status.resources[kind=PersistentVolumeClaim].name} on the cluster
      {labels[fleet.cattle.io/cluster] or namespace}, and their data may go with them
    source: *agent
    for:
      kind: *deployment
      fields: { status.release: '*', status.resources.kind: PersistentVolumeClaim }
      unless: *left-running
    destroys: { data: true, fix: *keep-resources }

  # BundleDeployments are in the clusters' own namespaces, which few users may read.
  - name: releases-unseen
    because: Fleet's agents uninstall what it deployed, which this plan cannot check
    source: *agent
    for:
      - &unseen-source
        kind: &makers [GitRepo.fleet.cattle.io, HelmOp.fleet.cattle.io]
        fields: { status.resources: { present: true } }
        unless:
          - *keeping
          - has: { <<: *deployments, via: [*bundles, *chart-bundles] }
      - kind: *bundle
        fields: { status.summary.desiredReady: '*' }
        unless:
          - *keeping
          - *own-agent
          - fields: { status.summary.desiredReady: 0 }
          - has: *deployments
          - has:
              kind: *makers
              name: '{labels[fleet.cattle.io/repo-name] or labels[fleet.cattle.io/fleet-helm-name]}'
              member: true
              fields: { status.resources: { present: true } }
    block:
      hazard: blind-spots
      elsewhere: { ref: status.resources, except: *definition }
      fix: *keep-resources

  - name: claims-unseen
    because: >-
      Fleet's agents delete the claims {status.resources[kind=PersistentVolumeClaim].name}, and their data may go
      with them
    source: *agent
    for: { <<: *unseen-source, fields: { status.resources.kind: PersistentVolumeClaim } }
    destroys: { data: true, fix: *keep-resources }

  - name: made-again
    because: Fleet makes it again, as {by} syncs from {by.spec.repo or by.spec.helm.repo or by.spec.helm.chart}
    source: *sources
    for: { kind: *bundle }
    block:
      hazard: comes-back
      by:
        - &maker
          kind: GitRepo.fleet.cattle.io
          name: '{labels[fleet.cattle.io/repo-name]}'
          member: false
          fields: { deletionTimestamp: { present: false } }
        - { <<: *maker, kind: HelmOp.fleet.cattle.io, name: '{labels[fleet.cattle.io/fleet-helm-name]}' }
      fix: Take it out of that source, or delete that instead.

finalizers:
  - <<: &facts
      source: *finalize
      leaks: its bundles stay deployed, with nothing to manage them
    name: *repository-finalizer
    clearedBy: Fleet's gitjob controller
    workloadLabels: { app: gitjob }
  - {
      <<: *facts,
      name: *chart-finalizer,
      clearedBy: Fleet's helmops controller,
      workloadLabels: { app: helmops },
    }
  - <<: *facts
    name: [*bundle-finalizer, fleet.cattle.io/bundle-deployment-finalizer]
    clearedBy: the Fleet controller
    workloadLabels: { app: fleet-controller }
