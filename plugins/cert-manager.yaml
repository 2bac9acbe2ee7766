# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: cert-manager
description: cert-manager's Certificates, issuers and ACME Challenges.

rules:
  # Before 1.18 its controllers go on working for a terminating object. Under a held owner, each delete could
  # start another ACME order, and those are rate-limited.
  - name: issuance-returns
    because: cert-manager may make it again until {object} is gone
    source:
      - &older
        repository: cert-manager/cert-manager
        version: v1.16.5
        path: pkg/controller/certificates/requestmanager/requestmanager_controller.go
      - { <<: *older, path: pkg/controller/acmeorders/controller.go }
    for:
      kind:
        - &certificate Certificate.cert-manager.io
        - CertificateRequest.cert-manager.io
        - Order.acme.cert-manager.io
    recreates:
      until: gone
      objects:
        - { is: dependent }
        - &issued { kind: Secret, ref: spec.secretName }

  - name: certificate-returns
    because: cert-manager may make it again until {object} is gone
    source: { <<: *older, path: pkg/controller/certificate-shim/sync.go }
    for: { kind: [Ingress.networking.k8s.io, Gateway.gateway.networking.k8s.io] }
    recreates:
      until: gone
      objects: { kind: *certificate, is: dependent }

  - name: challenge-first
    because: a Challenge's finalizer needs it to remove the DNS record
    source:
      - &upstream
        repository: cert-manager/cert-manager
        version: v1.21.1
        path: pkg/issuer/acme/dns/dns.go
      - { <<: *upstream, path: pkg/issuer/acme/dns/webhook/webhook.go }
      # This release also reads the issuer.
      - { <<: *upstream, version: v1.14.0, path: pkg/controller/acmechallenges/sync.go }
    for:
      kind: &challenge Challenge.acme.cert-manager.io
      fields:
        finalizers: &finalizers [acme.cert-manager.io/finalizer, finalizer.acme.cert-manager.io]
        spec.solver.dns01: { present: true }
    before:
      then:
        # For a ClusterIssuer the namespace is a flag of the controller, so namesakes wait too.
        - { kind: Secret, namespace: '*', name: '{spec.solver.dns01[*][*SecretRef].name}' }
        - { kind: &issuer Issuer.cert-manager.io, ref: spec.issuerRef }
        - { kind: ClusterIssuer.cert-manager.io, ref: 'spec.issuerRef[kind=ClusterIssuer]' }
        - { kind: APIService.apiregistration.k8s.io, name: 'v1alpha1.{spec.solver.dns01.webhook.groupName}' }

  - name: credentials-gone
    because: its finalizer cannot remove the DNS record without the Secret {spec.solver.dns01[*][*SecretRef].name}
    source: { <<: *upstream, path: pkg/controller/acmechallenges/sync.go }
    for:
      kind: *challenge
      fields: { finalizers: *finalizers, 'spec.solver.dns01[*][*SecretRef].name': '*' }
      unless:
        - fields: { spec.issuerRef.kind: ClusterIssuer }
        - has: { kind: Secret, ref: 'spec.solver.dns01[*][*SecretRef]' }
    block:
      severity: warn
      hangs: true
      fix: Create that Secret again.

  - name: secret-stays
    because: cert-manager does not delete the Secret of {object}
    source:
      - { <<: *upstream, path: pkg/controller/certificates/issuing/internal/secret.go }
      - { <<: *upstream, path: pkg/issuer/acme/setup.go }
    for: { kind: [*certificate, *issuer] }
    leaves:
      objects: [*issued, { kind: Secret, ref: spec.acme.privateKeySecretRef }]

  - name: secret-returns
    because: cert-manager issues it again for {by}
    source: { <<: *upstream, path: pkg/controller/certificates/trigger/trigger_controller.go }
    for: { kind: Secret, root: true, annotations: { cert-manager.io/certificate-name: '*' } }
    block:
      by: { kind: *certificate, backRef: spec.secretName, member: false }
      severity: warn
      fix: Name the Certificate in the same command.

  - name: ca-key
    because: &ca-key it holds the private key with which {by} signs
    source: &ca { <<: *upstream, path: pkg/controller/certificaterequests/ca/ca.go }
    for: { kind: Secret }
    destroys:
      data: true
      by: { <<: &signing { kind: *issuer, fields: { spec.ca.secretName: '{name}' } }, member: false }

  # A key that cert-manager made for an Issuer that goes too, as for a chart's webhook, is made again with it.
  - name: supplied-ca-key
    because: *ca-key
    source: *ca
    for: { kind: Secret, annotations: { cert-manager.io/certificate-name: { present: false } } }
    destroys:
      data: true
      by: { <<: *signing, member: true }

  # A ClusterIssuer's Secrets are in cert-manager's own namespace, unless a flag says otherwise.
  - name: cluster-ca-key
    because: *ca-key
    source: *ca
    for: { kind: Secret, namespace: cert-manager }
    destroys:
      data: true
      by: { <<: *signing, kind: ClusterIssuer.cert-manager.io }

  # Its `secretName` is where it writes. External issuers have groups of their own.
  - name: certificate-uses
    because: the certificate can no longer be renewed
    source:
      - { <<: *upstream, path: pkg/apis/certmanager/v1/types_certificate.go }
      - { <<: *upstream, path: pkg/controller/certificaterequests/sync.go }
    for: { kind: *certificate }
    uses:
      under: spec
      references:
        - { kind: [*issuer, ClusterIssuer.cert-manager.io, '*Issuer.*'], at: issuerRef }
        - { kind: Secret, at: 'keystores[*].passwordSecretRef' }

  # A ClusterIssuer is left to the conventions, since only a flag of the controller says where its Secrets are.
  - name: issuer-uses
    because: it can no longer issue certificates
    source:
      - { <<: *upstream, path: pkg/apis/certmanager/v1/types_issuer.go }
      - { <<: *upstream, path: pkg/apis/acme/v1/types_issuer.go }
    for: { kind: *issuer }
    uses:
      under: spec
      references:
        - kind: Secret
          at:
            - ca.secretName
            - acme.externalAccountBinding.keySecretRef
            - acme.solvers.dns01[*][*SecretRef]
            - acme.solvers.dns01.webhook.config[*SecretRef]
            - vault[*SecretRef]
            - vault.auth.tokenSecretRef
            - vault.auth[*].secretRef
            - vault.auth.clientCertificate.secretName
            - venafi[*].credentialsRef
            - venafi[*][*SecretRef]
        - { kind: Secret, at: acme.privateKeySecretRef, effect: it loses its ACME account }
        - kind: ServiceAccount
          at:
            ['vault.auth[*].serviceAccountRef', acme.solvers.dns01.route53.auth.kubernetes.serviceAccountRef]
        - { kind: IngressClass.networking.k8s.io, at: acme.solvers.http01.ingress.ingressClassName }
        - kind: Gateway.gateway.networking.k8s.io
          at: acme.solvers.http01.gatewayHTTPRoute.parentRefs
          anyNamespace: true

  # The Role is in the Lease's namespace, which is a flag of the controller, and names it.
  - name: lease-stays
    because: cert-manager made it for leader election, and does not delete it
    source:
      - {
          repository: cert-manager/website,
          version: 776e5dba5651,
          path: content/docs/installation/kubectl.md,
        }
      - { <<: *upstream, path: deploy/charts/cert-manager/templates/rbac.yaml }
    for:
      kind: Role.rbac.authorization.k8s.io
      name: '*:leaderelection'
      labels: { app.kubernetes.io/name: [cert-manager, cainjector] }
    leaves:
      objects: { kind: Lease.coordination.k8s.io, ref: rules.resourceNames }

finalizers:
  - name: *finalizers
    source: { <<: *upstream, path: pkg/controller/acmechallenges/sync.go }
    clearedBy: the cert-manager controller
    workloadLabels: { app.kubernetes.io/name: cert-manager, app.kubernetes.io/component: controller }
    cleansUp: the challenge's DNS record, or its solver's Pod, Service and Ingress path
    leaks: a TXT record in the DNS zone, or a path in an Ingress of yours
