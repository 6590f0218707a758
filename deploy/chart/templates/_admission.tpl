{{/* The rules of deploy/webhook.yaml, to which a test holds these. Takes a role with a caBundle. */}}
{{- define "berthline.admission" -}}
{{- $exempt := list .top.Release.Namespace "kube-system" | toJson -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "berthline.admission.metadata" . | nindent 2 }}
webhooks:
  - &mutating
    name: scheduler.webhook.berthline
    clientConfig: {{- include "berthline.admission.client" (set . "path" "/mutate/scheduler") | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - &handled {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ $exempt }}}
        - {key: berthline/route, operator: In, values: [scheduler]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
      - apiGroups: ["", apps, batch]
        apiVersions: [v1]
        resources: [cronjobs, daemonsets, deployments, jobs, replicasets, replicationcontrollers, statefulsets]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
  - <<: *mutating
    name: gate.webhook.berthline
    clientConfig: {{- include "berthline.admission.client" (set . "path" "/mutate/gate") | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: In, values: [gate]}
  # Elsewhere, only the pods that ask for Berthline themselves.
  - <<: *mutating
    name: stamp.webhook.berthline
    clientConfig: {{- include "berthline.admission.client" (set . "path" "/mutate/none") | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: NotIn, values: [scheduler, gate]}
    matchConditions:
      - name: asks-for-berthline
        expression: >-
          [object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object)].exists(pod,
            pod.?spec.?schedulerName.orValue("") in {{ toJson .top.Values.schedulerNames }} ||
            pod.?spec.?schedulingGates.orValue([]).exists(gate, gate.name == "berthline/quota"))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "berthline.admission.metadata" . | nindent 2 }}
webhooks:
  - name: guard.webhook.berthline
    clientConfig: {{- include "berthline.admission.client" (set . "path" "/validate") | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ $exempt }}}
    rules:
      - apiGroups: ["", apps, batch]
        apiVersions: [v1]
        resources: [
          bindings, pods, pods/binding, pods/status,
          cronjobs, daemonsets, deployments, jobs, replicasets, replicationcontrollers, statefulsets,
        ]
        operations: [CREATE, UPDATE]
    # So that neither the scheduler, nor a kubelet, nor a pod that is none of ours waits for it.
    matchConditions:
      - name: not-the-scheduler
        expression: request.userInfo.username != {{ include "berthline.account" .top | quote }}
      - name: bears-our-marks
        expression: >-
          [object, oldObject].filter(each, each != null)
            .map(each, each.?spec.?jobTemplate.orValue(each).?spec.?template.orValue(each))
            .exists(pod,
              pod.?metadata.?annotations.orValue({}).exists(key,
                key in ["berthline/admission", "yunikorn.apache.org/user.info"]) ||
              pod.?spec.?schedulingGates.orValue([]).exists(gate, gate.name == "berthline/quota"))
      - name: changes-a-pods-marks
        expression: >-
          request.kind.kind != "Pod" || oldObject == null ||
          object.spec.?schedulingGates != oldObject.spec.?schedulingGates ||
          ["DaemonSet", "Node"].exists(kind,
            object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == kind) &&
            !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == kind)) ||
          ["berthline/admission", "yunikorn.apache.org/user.info"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
{{- end }}

{{- define "berthline.admission.metadata" -}}
{{- $name := include "berthline.name" .top -}}
name: {{ $name }}
labels: {{- include "berthline.labels" . | nindent 2 }}
{{- if .top.Values.webhook.certificate.issuerRef }}
annotations:
  cert-manager.io/inject-ca-from: {{ .top.Release.Namespace }}/{{ $name }}-webhook
{{- end }}
{{- end }}

{{- define "berthline.admission.client" -}}
service:
  namespace: {{ quote .top.Release.Namespace }}
  name: {{ include "berthline.name" .top }}-webhook
  path: {{ .path }}
{{- with .caBundle }}
caBundle: {{ . }}
{{- end }}
{{- end }}
