# Has the API server call `berthline webhook`, behind the Service berthline-webhook in the namespace
# berthline. Give each clientConfig a caBundle, or have cert-manager inject one. If you rename the
# namespace, the account or the scheduler, change them here too. docs/webhook.md has the rules.
#
# In the conditions, the chain of `orValue` finds the pod: the object itself, or its template.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berthline
webhooks:
  - &mutating
    name: scheduler.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/scheduler}
    namespaceSelector:
      matchExpressions:
        - &handled {key: kubernetes.io/metadata.name, operator: NotIn, values: [berthline, kube-system]}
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
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/gate}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: In, values: [gate]}
  # Elsewhere, only the pods that ask for Berthline themselves.
  - <<: *mutating
    name: stamp.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/none}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: NotIn, values: [scheduler, gate]}
    matchConditions:
      - name: asks-for-berthline
        expression: >-
          [object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object)].exists(pod,
            pod.?spec.?schedulerName.orValue("") in ["berthline"] ||
            pod.?spec.?schedulingGates.orValue([]).exists(gate, gate.name == "berthline/quota"))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: berthline
webhooks:
  - name: guard.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /validate}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [berthline, kube-system]}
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
        expression: request.userInfo.username != "system:serviceaccount:berthline:berthline"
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
