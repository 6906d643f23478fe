{{- if and (eq .Values.mode "manage") (include "kerf.patchesPods" .) }}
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
