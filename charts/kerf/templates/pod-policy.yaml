{{- if and (eq .Values.mode "manage") (include "kerf.hasPolicies" .) }}
{{- $name := printf "%s-pods" (include "kerf.name" .) }}
# RBAC can grant only the whole right to patch pods, which includes changing their images. This narrows it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "kerf.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A patch of the status can change labels and annotations too.
      - { apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status] }
  matchConditions:
    - name: is-kerf
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "kerf.serviceAccount" . }}"
  variables:
    {{- range list "labels" "annotations" }}
    - { name: {{ . }}Before, expression: "oldObject.metadata.?{{ . }}.orValue({})" }
    - { name: {{ . }}After, expression: "object.metadata.?{{ . }}.orValue({})" }
    {{- end }}
    {{- range list "Before" "After" }}
    - { name: hash{{ . }}, expression: 'variables.labels{{ . }}[?"pod-template-hash"].orValue("")' }
    - { name: mark{{ . }}, expression: 'variables.annotations{{ . }}[?"kerf.dev/surged"].orValue("")' }
    {{- end }}
  validations:
    - expression: object.spec == oldObject.spec
      message: Kerf may not change a pod's spec
      reason: Forbidden
    # The API server itself keeps the rest of the metadata.
    {{- range list "ownerReferences" "finalizers" "generateName" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: Kerf may not change a pod's {{ . }}
      reason: Forbidden
    {{- end }}
    {{- $annotations := list "controller.kubernetes.io/pod-deletion-cost" "kerf.dev/deletion-cost" "kerf.dev/surged" }}
    {{- range $field, $keys := dict "labels" (list "pod-template-hash") "annotations" $annotations }}
    - expression: >-
        [variables.{{ $field }}Before, variables.{{ $field }}After].all(held, held.all(key,
          key in {{ toJson $keys }} ||
          variables.{{ $field }}Before[?key] == variables.{{ $field }}After[?key]))
      message: "Kerf may change only these {{ $field }} of a pod: {{ join ", " $keys }}"
      reason: Forbidden
    {{- end }}
    # So no pod leaves its ReplicaSet unmarked, and none is given to another.
    - expression: >-
        (variables.hashAfter == variables.hashBefore && variables.markAfter == variables.markBefore) ||
        (variables.hashAfter == "" && variables.hashBefore != "" && variables.markAfter.endsWith("-" + variables.hashBefore) &&
          oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "ReplicaSet" && owner.name == variables.markAfter)) ||
        (variables.hashBefore == "" && variables.markAfter == variables.markBefore && variables.markBefore.endsWith("-" + variables.hashAfter)) ||
        (variables.hashAfter == variables.hashBefore && variables.hashAfter != "" && variables.markAfter == "")
      message: Kerf may change pod-template-hash and kerf.dev/surged only to surge a pod, or to give it back
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kerf.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
