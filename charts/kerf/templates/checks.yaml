{{- /* What the schema could refuse too, but only with a message that names no remedy. */ -}}
{{- if not .Values.clusterName }}
{{- fail "clusterName: is required; add --set clusterName=NAME, with the name that the cluster has in EKS" }}
{{- end }}
{{- range list "clusterName" "mode" "interruptionQueue" "patchPods" "log" "listen" }}
{{- if hasKey $.Values.config . }}
{{- fail (printf "config.%s: the chart sets this key itself, from clusterName, mode, interruptionQueue, patchPods and kafka.brokers" .) }}
{{- end }}
{{- end }}
{{- range list "app.kubernetes.io/name" "app.kubernetes.io/instance" "app.kubernetes.io/component" "kerf.dev/mode" }}
{{- if hasKey $.Values.podLabels . }}
{{- fail (printf "podLabels: the chart sets %s itself" .) }}
{{- end }}
{{- end }}
{{- if and (not .Values.serviceAccount.create) (not .Values.serviceAccount.name) }}
{{- fail "serviceAccount.name: is required where serviceAccount.create is false" }}
{{- end }}
{{- if ne (hasPrefix "scram-" .Values.kafka.sasl) (not (empty .Values.kafka.credentialsSecret)) }}
{{- fail "kafka.credentialsSecret: is required with SCRAM, and of no use without it; see kafka.sasl" }}
{{- end }}
{{- if and .Values.hub.enabled (not .Values.kafka.brokers) }}
{{- fail "hub.enabled: the hub reads its clusters from Kafka, so set kafka.brokers" }}
{{- end }}
{{- if and .Values.hub.enabled (not .Values.hub.tokensSecret) }}
{{- fail "hub.tokensSecret: is required, and names a Secret with the keys read-tokens and write-tokens" }}
{{- end }}
