# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: argo-cd
description: Argo CD's Applications and AppProjects.

rules:
  - name: resources
    because: '{object} deployed it'
    for: &cascading
      kind: &application Application.argoproj.io
      fields: { finalizers: &finalizer resources-finalizer.argocd.argoproj.io* }
      unless:
        - fields: { spec.syncPolicy.syncOptions: Delete=false }
        # The status of an Application for another cluster names objects there, not their namesakes here.
        - &other-server
          fields: { spec.destination.server: '*' }
          unless: { fields: { spec.destination.server: https://kubernetes.default.svc } }
        - &other-name
          fields: { spec.destination.name: '*' }
          unless: { fields: { spec.destination.name: in-cluster } }
    member:
      managed: true
      despiteOwners: true
      objects: &resources
        ref: status.resources
        unless: { kind: CustomResourceDefinition.apiextensions.k8s.io }

  - name: application-leads
    because: Argo CD deletes it
    for: *cascading
    delegate: { objects: *resources }

  - name: cannot-keep
    because: Argo CD would delete {by}, which this plan keeps
    for: *cascading
    block:
      by:
        ref: status.resources
        member: false
        unless:
          - kind: CustomResourceDefinition.apiextensions.k8s.io
          - annotations: { argocd.argoproj.io/sync-options: '*Delete=false*' }
          - annotations: { helm.sh/resource-policy: keep }
      fix: kubectl annotate {by} argocd.argoproj.io/sync-options=Delete=false

  - name: remote-resources
    because: Argo CD also deletes all that it deployed to another cluster, which this plan cannot show
    for:
      kind: *application
      fields: { finalizers: *finalizer }
      unless: { unless: [*other-server, *other-name] }
    block: { severity: warn }

  - name: resources-stay
    because: it has no resources finalizer, so what it deployed stays
    for:
      kind: *application
      root: true
      fields: { status.resources: { present: true } }
      unless: { fields: { finalizers: *finalizer } }
    block: { severity: warn }

  - name: project-last
    because: an Application cannot be deleted without its AppProject
    for: &project { kind: AppProject.argoproj.io }
    before:
      step: [marked, gone]
      first: &applications { kind: *application, fields: { spec.project: '{name}' } }

  - name: project-in-use
    because: it is the project of {by}
    for: *project
    block:
      by: { <<: *applications, member: false }
      fix: Name its Applications in the same command, or move them to another project.

  - name: tracked
    because: the Argo CD Application {annotations[argocd.argoproj.io/tracking-id] until :} brings it back
    # Argo CD disregards an annotation that was copied from another object.
    for: &tracked { root: true, annotations: { argocd.argoproj.io/tracking-id: '*/{kind}:*/{name}' } }
    block: &warning
      severity: warn
      fix: Take it out of the Application's source.

  - name: tracked-by-label
    because: '{by} of Argo CD brings it back'
    for: { root: true, unless: *tracked }
    block:
      <<: *warning
      by:
        kind: *application
        namespace: '*'
        name: ['{labels[app.kubernetes.io/instance]}', '{labels[argocd.argoproj.io/instance]}']
        member: false
        backRef: status.resources
        unless: [*other-server, *other-name]

finalizers:
  - name: *finalizer
    clearedBy: the Argo CD application controller
    workloadLabels: &controller { app.kubernetes.io/name: argocd-application-controller }
    cleansUp: all that the Application deployed
    leaks: what the Application deployed runs on, with nothing to manage it
  - name: [pre-delete-finalizer.argocd.argoproj.io*, post-delete-finalizer.argocd.argoproj.io*]
    clearedBy: the Argo CD application controller, once the delete hooks have run
    workloadLabels: *controller
    leaks: whatever the hooks clean up
