{{- /*
Each CRD is rendered only where the cluster can be asked, and says that it has none of that name.

They are not in crds/, which Helm 4 applies over what is there. As hooks they are no part of the release, so neither an
uninstall nor a rollback touches them.
*/ -}}
{{- if and .Values.installCRDs (lookup "v1" "Namespace" "" "kube-system") }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- range ($.Files.Get $path | fromYaml).items }}
{{- if not (lookup .apiVersion .kind "" .metadata.name) }}
{{- $_ := set .metadata "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/resource-policy" "keep") }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
