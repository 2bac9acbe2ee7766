# Has the cluster deny the delete of what is protected, whichever program sends it. See docs/team.md.
# On Kubernetes 1.29, where policies are behind a feature gate, change each admissionregistration.k8s.io/v1 to v1beta1.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: safe-delete-protection
spec:
  # A fault here must not stop every delete in the cluster.
  failurePolicy: Ignore
  # The records that --protect writes. They are not ConfigMaps, because once such a policy has been removed and applied
  # again, the API server goes by the ConfigMaps as they were then, until it restarts (kubernetes/kubernetes#130887).
  # Its cache of ServiceAccounts is always running.
  paramKind: { apiVersion: v1, kind: ServiceAccount }
  matchConstraints:
    # Every Namespace has this label. Without a selector, the server fails each delete in a Namespace that was removed
    # by force, whatever the failurePolicy.
    namespaceSelector: { matchExpressions: [{ key: kubernetes.io/metadata.name, operator: Exists }] }
    resourceRules:
      - { operations: [DELETE], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'] }
      # Few may read policies. A dry run of this create tells anybody else that the policy is in force.
      - operations: [CREATE]
        apiGroups: ['']
        apiVersions: [v1]
        resources: [serviceaccounts]
        resourceNames: [safe-delete-protection-probe]
    excludeResourceRules:
      - { operations: [DELETE], apiGroups: ['', events.k8s.io], apiVersions: ['*'], resources: [events] }
  matchConditions:
    - name: not-terminating
      expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
    - name: named-by-the-record
      expression: >-
        params == null || oldObject.metadata.uid == params.metadata.uid ||
        params.metadata.?annotations[?'safe-delete.dev/guards'].orValue('').contains(oldObject.metadata.uid)
  variables:
    - name: annotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: record
      expression: params.metadata.?annotations.orValue({})
    - name: type
      expression: "request.resource.resource + (request.resource.group == '' ? '' : '.' + request.resource.group)"
    - name: isControlled
      expression: oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
    # Their controllers replace them in the course of their work, and copy annotations to them.
    - name: isRoutine
      expression: >-
        variables.type in
        ['pods', 'replicasets.apps', 'controllerrevisions.apps', 'jobs.batch', 'endpointslices.discovery.k8s.io']
    - name: byControlPlane
      expression: >-
        request.userInfo.username in ['system:kube-controller-manager', 'system:kube-scheduler', 'system:apiserver'] ||
        request.userInfo.username.startsWith('system:node:') ||
        request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
    # A ServiceAccount that runs in a Pod, or that deletes something with an owner. A pipeline's token is neither.
    - name: byOperator
      expression: >-
        request.userInfo.username.startsWith('system:serviceaccount:') && !variables.byControlPlane &&
        (has(oldObject.metadata.ownerReferences) ||
        'authentication.kubernetes.io/pod-name' in request.userInfo.?extra.orValue({}))
    # The garbage collector names the UID of what it deletes, and so does safe-delete, which has asked by then.
    # kubectl and Helm never do.
    - name: isPinned
      expression: request.?options.?preconditions.?uid.hasValue()
    # Nothing can save the contents of a terminating Namespace, and a denial would leave it stuck.
    - name: isTooLate
      expression: namespaceObject != null && has(namespaceObject.metadata.deletionTimestamp)
    - name: isExempt
      expression: variables.isTooLate || (variables.byControlPlane && variables.type in ['pods', 'replicasets.apps'])
    - name: isDeniedItself
      expression: >-
        variables.annotations[?'safe-delete.dev/protect'].orValue('').lowerAscii() == 'true' &&
        !variables.isExempt && !(variables.isControlled && (variables.isRoutine || variables.byOperator))
    # A claim that is made again has none of its data.
    - name: isRemade
      expression: >-
        (variables.isControlled && variables.type != 'persistentvolumeclaims') ||
        variables.type in ['endpoints', 'leases.coordination.k8s.io'] ||
        variables.type + '/' + oldObject.metadata.name in ['serviceaccounts/default', 'configmaps/kube-root-ca.crt']
    # An upgrade deletes its earlier hooks, and the oldest records of the release.
    - name: isHelmRoutine
      expression: >-
        'helm.sh/hook' in variables.annotations || (oldObject.metadata.?labels.?owner.orValue('') == 'helm' &&
        oldObject.metadata.?labels.?status.orValue('') in ['superseded', 'failed'])
    # kubectl prints a denial as it is, so the reason loses its control characters.
    - name: reason
      expression: >-
        string((params != null ? params : variables.isDeniedItself ? oldObject : dyn(namespaceObject))
        .metadata.?annotations[?'safe-delete.dev/protect-reason'].orValue('')).findAll(r'[^\p{Cc}\p{Cf}]+').join(' ')
    - name: why
      expression: "variables.reason == '' ? '' : ' (' + variables.reason + ')'"
    # A role's name can be any text, and so can a record. Where a shell or a terminal would act on that, the expression
    # gives nothing, and the fixed message is used.
    - name: isPlain
      expression: >-
        string(oldObject.metadata.name).matches(r'^[\w.:@+-]+$') && (params == null ||
        ['object', 'type', 'namespace'].all(key,
        string(variables.record[?('safe-delete.dev/' + key)].orValue('')).matches(r'^[\w.:@+/-]*$')))
  validations:
    - expression: request.operation == 'DELETE'
      message: The policy is in force

    # The object is annotated.
    - expression: params != null || !variables.isDeniedItself
      reason: Forbidden
      message: It is protected. To lift that, use kubectl safe-delete --unprotect
      messageExpression: >-
        !variables.isPlain ? '' :
        request.kind.kind + '/' + oldObject.metadata.name + ' is protected' + variables.why +
        '. To lift that: kubectl safe-delete --unprotect ' + variables.type + '/' + oldObject.metadata.name +
        oldObject.metadata.?namespace.optMap(name, ' -n ' + name).orValue('')

    # Only its Namespace is annotated.
    - expression: >-
        params != null || namespaceObject == null || variables.isDeniedItself ||
        namespaceObject.metadata.?annotations[?'safe-delete.dev/protect'].orValue('').lowerAscii() != 'true' ||
        variables.isTooLate || variables.isPinned || variables.isRemade || variables.isHelmRoutine ||
        variables.byControlPlane || variables.byOperator
      reason: Forbidden
      message: Its Namespace is protected. To delete it all the same, use kubectl safe-delete --allow=protected
      messageExpression: >-
        !variables.isPlain ? '' :
        request.kind.kind + '/' + oldObject.metadata.name + ' is in Namespace/' + request.namespace + ', which is protected' +
        variables.why + '. To delete it all the same, use kubectl safe-delete --allow=protected' +
        '. To lift the protection: kubectl safe-delete --unprotect namespaces/' + request.namespace

    # A record names it, or it is a record. What its annotation denies already is not said twice.
    - expression: >-
        params == null || variables.isDeniedItself || variables.isExempt ||
        (oldObject.metadata.uid == params.metadata.uid && variables.isPinned) ||
        (request.?options.?propagationPolicy.orValue('') == 'Orphan' &&
        variables.record[?'safe-delete.dev/owners'].orValue('').contains(oldObject.metadata.uid))
      reason: Forbidden
      message: It is protected, or would take along something that is. To see what, use kubectl safe-delete --dry-run
      messageExpression: >-
        !variables.isPlain ? '' :
        (oldObject.metadata.uid == variables.record['safe-delete.dev/uid'] ? variables.record['safe-delete.dev/object'] :
        request.kind.kind + '/' + oldObject.metadata.name +
        (oldObject.metadata.uid == params.metadata.uid ? ' guards ' : ' would take along ') +
        variables.record['safe-delete.dev/object'] + ', which') + ' is protected' + variables.why +
        '. To lift that: kubectl safe-delete --unprotect ' + variables.record['safe-delete.dev/type'] + '/' +
        variables.record['safe-delete.dev/object'].split('/')[1] +
        variables.record[?'safe-delete.dev/namespace'].optMap(name, ' -n ' + name).orValue('')
---
# With no parameter, the policy reads the annotations of the object and of its Namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection
spec:
  policyName: safe-delete-protection
  validationActions: [Deny]
---
# A record in a namespace can guard only what is in that namespace, and the Namespace itself.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection-namespaced
spec:
  policyName: safe-delete-protection
  validationActions: [Deny]
  paramRef:
    selector: { matchExpressions: [{ key: safe-delete.dev/protection, operator: Exists }] }
    parameterNotFoundAction: Allow
  matchResources:
    resourceRules:
      - { operations: [DELETE], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: Namespaced }
      - { operations: [DELETE], apiGroups: [''], apiVersions: ['*'], resources: [namespaces] }
---
# Any other cluster-scoped object, such as a CRD, is guarded only by the records in kube-system.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection-cluster
spec:
  policyName: safe-delete-protection
  validationActions: [Deny]
  paramRef:
    namespace: kube-system
    selector: { matchExpressions: [{ key: safe-delete.dev/protection, operator: Exists }] }
    parameterNotFoundAction: Allow
  matchResources:
    resourceRules:
      - { operations: [DELETE], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: Cluster }
    excludeResourceRules:
      - { operations: [DELETE], apiGroups: [''], apiVersions: ['*'], resources: [namespaces] }
---
# Helm hides why a delete failed, but prints warnings. So each binding above has a twin that warns of Helm's objects.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection-helm
spec:
  policyName: safe-delete-protection
  validationActions: [Warn]
  matchResources:
    objectSelector: { matchLabels: { app.kubernetes.io/managed-by: Helm } }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection-namespaced-helm
spec:
  policyName: safe-delete-protection
  validationActions: [Warn]
  paramRef:
    selector: { matchExpressions: [{ key: safe-delete.dev/protection, operator: Exists }] }
    parameterNotFoundAction: Allow
  matchResources:
    objectSelector: { matchLabels: { app.kubernetes.io/managed-by: Helm } }
    resourceRules:
      - { operations: [DELETE], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: Namespaced }
      - { operations: [DELETE], apiGroups: [''], apiVersions: ['*'], resources: [namespaces] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-delete-protection-cluster-helm
spec:
  policyName: safe-delete-protection
  validationActions: [Warn]
  paramRef:
    namespace: kube-system
    selector: { matchExpressions: [{ key: safe-delete.dev/protection, operator: Exists }] }
    parameterNotFoundAction: Allow
  matchResources:
    objectSelector: { matchLabels: { app.kubernetes.io/managed-by: Helm } }
    resourceRules:
      - { operations: [DELETE], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], scope: Cluster }
    excludeResourceRules:
      - { operations: [DELETE], apiGroups: [''], apiVersions: ['*'], resources: [namespaces] }
