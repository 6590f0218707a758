{{- if not .Values.shadow }}
{{- $name := include "berthline.name" . }}
# The API server queues all of an account's requests together, so a burst of bindings could cost the
# leader its Lease. This gives the Lease the level that kube-scheduler's has.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $name }}-lease
  labels: {{- include "berthline.labels" (dict "name" "scheduler" "top" $) | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250 # After Kubernetes' own elections, and before its service-accounts at 9000.
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [create, get, update]
          namespaces: [{{ quote .Release.Namespace }}]
{{- end }}
