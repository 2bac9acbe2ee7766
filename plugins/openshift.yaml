# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: openshift
description: OpenShift's types that are views of other objects, and what a Route uses.

views:
  - kind: Project.project.openshift.io
    of: Namespace
    source: &apiserver
      repository: openshift/openshift-apiserver
      version: 56aa2d96edd7
      path: pkg/project/apiserver/registry/project/proxy/proxy.go
  - kind: Role.authorization.openshift.io
    of: Role.rbac.authorization.k8s.io
    source: { <<: *apiserver, path: pkg/authorization/apiserver/registry/role/proxy.go }
  - kind: RoleBinding.authorization.openshift.io
    of: RoleBinding.rbac.authorization.k8s.io
    source: { <<: *apiserver, path: pkg/authorization/apiserver/registry/rolebinding/proxy.go }
  - kind: ClusterRole.authorization.openshift.io
    of: ClusterRole.rbac.authorization.k8s.io
    source: { <<: *apiserver, path: pkg/authorization/apiserver/registry/clusterrole/proxy.go }
  - kind: ClusterRoleBinding.authorization.openshift.io
    of: ClusterRoleBinding.rbac.authorization.k8s.io
    source: { <<: *apiserver, path: pkg/authorization/apiserver/registry/clusterrolebinding/proxy.go }
  - kind: ImageStreamTag.image.openshift.io
    of: ImageStream.image.openshift.io
    part: true
    source: { <<: *apiserver, path: pkg/image/apiserver/registry/imagestreamtag/rest.go }
  - kind: ImageTag.image.openshift.io
    of: ImageStream.image.openshift.io
    part: true
    source: { <<: *apiserver, path: pkg/image/apiserver/registry/imagetag/rest.go }

rules:
  - name: route-uses
    source: { repository: openshift/api, version: 2a3d73913b5a, path: route/v1/types.go }
    because: its requests fail
    for: { kind: Route.route.openshift.io }
    uses:
      under: spec
      references:
        - { kind: Service, at: [to, alternateBackends] }
        - { kind: Secret, at: tls.externalCertificate, effect: it loses its certificate }
