# Has the API server call `berthline webhook`, behind the Service berthline-webhook in the namespace
# berthline. Give each clientConfig a caBundle, or have cert-manager inject one. If you rename the
# namespace, the account or the scheduler, change them here too. docs/tasks/webhook.md has the rules.
#
# In the conditions, the chain of `orValue` finds the pod: the object itself, or its template.
#
# Each webhook has a second version for operators. The condition `by-operator` chooses which runs.
# It finds the stamped custom resource that the object comes from: by its owners, by a label where
# the operator sets no such owner, or, in an update, the object itself. The caller is its operator
# if it is a service account that may update that kind's finalizers in every namespace.
# - Kubeflow's Spark chart grants that one namespace at a time, to an account in spark-operator.
# - An account that has the right only through a wildcard, such as a deployment tool, is no
#   operator. Apache's Spark operator has one for its own API group, so there only `*` is excluded.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berthline
webhooks:
  - &scheduler
    name: scheduler.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/scheduler}
    namespaceSelector:
      matchExpressions:
        - &handled {key: kubernetes.io/metadata.name, operator: NotIn, values: [berthline, kube-system]}
        - {key: berthline/route, operator: In, values: [scheduler]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [bindings, pods, pods/binding], operations: [CREATE]}
      - apiGroups: ["", apps, batch]
        apiVersions: [v1]
        resources: [cronjobs, daemonsets, deployments, jobs, replicasets, replicationcontrollers, statefulsets]
        operations: [CREATE, UPDATE]
      - apiGroups: [jobset.x-k8s.io]
        apiVersions: ["*"]
        resources: [jobsets]
        operations: [CREATE, UPDATE]
      - apiGroups: [kubeflow.org]
        apiVersions: ["*"]
        resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
        operations: [CREATE, UPDATE]
      - apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: ["*"]
        resources: [leaderworkersets]
        operations: [CREATE, UPDATE]
      - apiGroups: [ray.io]
        apiVersions: ["*"]
        resources: [rayclusters, raycronjobs, rayjobs, rayservices]
        operations: [CREATE, UPDATE]
      - apiGroups: [spark.apache.org]
        apiVersions: ["*"]
        resources: [sparkapplications, sparkclusters]
        operations: [CREATE, UPDATE]
      - apiGroups: [sparkoperator.k8s.io]
        apiVersions: ["*"]
        resources: [scheduledsparkapplications, sparkapplications, sparkconnects]
        operations: [CREATE, UPDATE]
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: ["*"]
        resources: [trainingruntimes, trainjobs]
        operations: [CREATE, UPDATE]
    matchConditions:
      # A scheduler may bind pods in every namespace, and never waits for the webhook.
      - name: not-a-schedulers-binding
        expression: >-
          request.kind.kind != "Binding" ||
          !authorizer.group("").resource("pods").subresource("binding").check("create").allowed()
      - &notByOperator
        name: not-by-operator
        expression: >-
          !(request.userInfo.username.startsWith("system:serviceaccount:") && [
            (
              object.metadata.?ownerReferences.orValue([]).map(owner,
                owner.?apiVersion.orValue("").split("/")[0] + "/" + owner.?kind.orValue("").lowerAscii() + "s") +
              object.metadata.?labels.orValue({}).map(label,
                label == "sparkoperator.k8s.io/launched-by-spark-operator" ? "sparkoperator.k8s.io/sparkapplications" :
                label == "leaderworkerset.sigs.k8s.io/name" ? "leaderworkerset.x-k8s.io/leaderworkersets" : "") +
              [request.operation == "UPDATE" ? request.resource.group + "/" + request.resource.resource : ""]
            ).filter(resource, resource in [
              "jobset.x-k8s.io/jobsets", "leaderworkerset.x-k8s.io/leaderworkersets",
              "kubeflow.org/jaxjobs", "kubeflow.org/mpijobs", "kubeflow.org/mxjobs", "kubeflow.org/paddlejobs",
              "kubeflow.org/pytorchjobs", "kubeflow.org/tfjobs", "kubeflow.org/xgboostjobs",
              "ray.io/rayclusters", "ray.io/raycronjobs", "ray.io/rayjobs", "ray.io/rayservices",
              "spark.apache.org/sparkapplications", "spark.apache.org/sparkclusters",
              "sparkoperator.k8s.io/scheduledsparkapplications", "sparkoperator.k8s.io/sparkapplications",
              "sparkoperator.k8s.io/sparkconnects", "trainer.kubeflow.org/trainjobs"
            ]).map(resource, resource.split("/"))
          ].exists(found, size(found) > 0 &&
            authorizer.group(found[0][0]).resource(found[0][1]).subresource("finalizers")
              .namespace(request.userInfo.username.split(":")[2] == "spark-operator" ? request.namespace : "")
              .check("update").allowed() &&
            !authorizer.group(found[0][0] == "spark.apache.org" ? "*" : found[0][0]).resource("*")
              .check("update").allowed()))
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
  - &gate
    <<: *scheduler
    name: gate.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/gate}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: In, values: [gate]}
    matchConditions:
      # The API server binds no pod that still has its gate.
      - &notABinding {name: not-a-binding, expression: request.kind.kind != "Binding"}
      - *notByOperator
  # Elsewhere, the pods that ask for Berthline themselves or carry a stamp. Every custom resource is
  # stamped, because its operator may choose Berthline for it.
  - &stamp
    <<: *scheduler
    name: stamp.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/none}
    namespaceSelector:
      matchExpressions:
        - *handled
        - {key: berthline/route, operator: NotIn, values: [scheduler, gate]}
    matchConditions:
      - &asksForBerthline
        name: asks-for-berthline
        expression: >-
          !(request.kind.group in ["", "apps", "batch"]) || request.kind.kind != "Binding" &&
          [object.spec.?jobTemplate.orValue(object).spec.?template.orValue(object)].exists(pod,
            pod.?spec.?schedulerName.orValue("") in ["berthline"] ||
            pod.?spec.?schedulingGates.orValue([]).exists(gate, gate.name == "berthline/quota") ||
            "yunikorn.apache.org/user.info" in pod.?metadata.?annotations.orValue({}))
      - *notByOperator
  - <<: *scheduler
    name: operator.scheduler.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/scheduler/operator}
    matchConditions:
      - *notABinding
      - &byOperator
        name: by-operator
        expression: >-
          request.userInfo.username.startsWith("system:serviceaccount:") && [
            (
              object.metadata.?ownerReferences.orValue([]).map(owner,
                owner.?apiVersion.orValue("").split("/")[0] + "/" + owner.?kind.orValue("").lowerAscii() + "s") +
              object.metadata.?labels.orValue({}).map(label,
                label == "sparkoperator.k8s.io/launched-by-spark-operator" ? "sparkoperator.k8s.io/sparkapplications" :
                label == "leaderworkerset.sigs.k8s.io/name" ? "leaderworkerset.x-k8s.io/leaderworkersets" : "") +
              [request.operation == "UPDATE" ? request.resource.group + "/" + request.resource.resource : ""]
            ).filter(resource, resource in [
              "jobset.x-k8s.io/jobsets", "leaderworkerset.x-k8s.io/leaderworkersets",
              "kubeflow.org/jaxjobs", "kubeflow.org/mpijobs", "kubeflow.org/mxjobs", "kubeflow.org/paddlejobs",
              "kubeflow.org/pytorchjobs", "kubeflow.org/tfjobs", "kubeflow.org/xgboostjobs",
              "ray.io/rayclusters", "ray.io/raycronjobs", "ray.io/rayjobs", "ray.io/rayservices",
              "spark.apache.org/sparkapplications", "spark.apache.org/sparkclusters",
              "sparkoperator.k8s.io/scheduledsparkapplications", "sparkoperator.k8s.io/sparkapplications",
              "sparkoperator.k8s.io/sparkconnects", "trainer.kubeflow.org/trainjobs"
            ]).map(resource, resource.split("/"))
          ].exists(found, size(found) > 0 &&
            authorizer.group(found[0][0]).resource(found[0][1]).subresource("finalizers")
              .namespace(request.userInfo.username.split(":")[2] == "spark-operator" ? request.namespace : "")
              .check("update").allowed() &&
            !authorizer.group(found[0][0] == "spark.apache.org" ? "*" : found[0][0]).resource("*")
              .check("update").allowed())
  - <<: *gate
    name: operator.gate.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/gate/operator}
    matchConditions: [*notABinding, *byOperator]
  - <<: *stamp
    name: operator.stamp.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /mutate/none/operator}
    matchConditions: [*asksForBerthline, *byOperator]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: berthline
webhooks:
  - &guard
    name: guard.webhook.berthline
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
      - apiGroups: [jobset.x-k8s.io]
        apiVersions: ["*"]
        resources: [jobsets]
        operations: [CREATE, UPDATE]
      - apiGroups: [kubeflow.org]
        apiVersions: ["*"]
        resources: [jaxjobs, mpijobs, mxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
        operations: [CREATE, UPDATE]
      - apiGroups: [leaderworkerset.x-k8s.io]
        apiVersions: ["*"]
        resources: [leaderworkersets]
        operations: [CREATE, UPDATE]
      - apiGroups: [ray.io]
        apiVersions: ["*"]
        resources: [rayclusters, raycronjobs, rayjobs, rayservices]
        operations: [CREATE, UPDATE]
      - apiGroups: [spark.apache.org]
        apiVersions: ["*"]
        resources: [sparkapplications, sparkclusters]
        operations: [CREATE, UPDATE]
      - apiGroups: [sparkoperator.k8s.io]
        apiVersions: ["*"]
        resources: [scheduledsparkapplications, sparkapplications, sparkconnects]
        operations: [CREATE, UPDATE]
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: ["*"]
        resources: [trainingruntimes, trainjobs]
        operations: [CREATE, UPDATE]
    # The scheduler, kubelets and pods that Berthline does not handle must not wait for the webhook.
    matchConditions:
      - name: not-the-scheduler
        expression: request.userInfo.username != "system:serviceaccount:berthline:berthline"
      - &bearsOurMarks
        name: bears-our-marks
        expression: >-
          !(request.kind.group in ["", "apps", "batch"]) ||
          [object, oldObject].filter(each, each != null)
            .map(each, each.?spec.?jobTemplate.orValue(each).?spec.?template.orValue(each))
            .exists(pod,
              pod.?metadata.?annotations.orValue({}).exists(key,
                key in ["berthline/admission", "berthline/demand-of", "yunikorn.apache.org/user.info"]) ||
              pod.?spec.?schedulingGates.orValue([]).exists(gate, gate.name == "berthline/quota"))
      - &changesAPodsMarks
        name: changes-a-pods-marks
        expression: >-
          request.kind.kind != "Pod" || oldObject == null ||
          object.spec.?schedulingGates != oldObject.spec.?schedulingGates ||
          ["DaemonSet", "Node"].exists(kind,
            object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == kind) &&
            !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == kind)) ||
          ["berthline/admission", "berthline/demand-of", "yunikorn.apache.org/user.info"].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
      - name: not-by-operator
        expression: >-
          !(request.userInfo.username.startsWith("system:serviceaccount:") && [
            (
              object.metadata.?ownerReferences.orValue([]).map(owner,
                owner.?apiVersion.orValue("").split("/")[0] + "/" + owner.?kind.orValue("").lowerAscii() + "s") +
              object.metadata.?labels.orValue({}).map(label,
                label == "sparkoperator.k8s.io/launched-by-spark-operator" ? "sparkoperator.k8s.io/sparkapplications" :
                label == "leaderworkerset.sigs.k8s.io/name" ? "leaderworkerset.x-k8s.io/leaderworkersets" : "") +
              [request.operation == "UPDATE" ? request.resource.group + "/" + request.resource.resource : ""]
            ).filter(resource, resource in [
              "jobset.x-k8s.io/jobsets", "leaderworkerset.x-k8s.io/leaderworkersets",
              "kubeflow.org/jaxjobs", "kubeflow.org/mpijobs", "kubeflow.org/mxjobs", "kubeflow.org/paddlejobs",
              "kubeflow.org/pytorchjobs", "kubeflow.org/tfjobs", "kubeflow.org/xgboostjobs",
              "ray.io/rayclusters", "ray.io/raycronjobs", "ray.io/rayjobs", "ray.io/rayservices",
              "spark.apache.org/sparkapplications", "spark.apache.org/sparkclusters",
              "sparkoperator.k8s.io/scheduledsparkapplications", "sparkoperator.k8s.io/sparkapplications",
              "sparkoperator.k8s.io/sparkconnects", "trainer.kubeflow.org/trainjobs"
            ]).map(resource, resource.split("/"))
          ].exists(found, size(found) > 0 &&
            authorizer.group(found[0][0]).resource(found[0][1]).subresource("finalizers")
              .namespace(request.userInfo.username.split(":")[2] == "spark-operator" ? request.namespace : "")
              .check("update").allowed() &&
            !authorizer.group(found[0][0] == "spark.apache.org" ? "*" : found[0][0]).resource("*")
              .check("update").allowed()))
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
  - <<: *guard
    name: operator.guard.webhook.berthline
    clientConfig:
      service: {namespace: berthline, name: berthline-webhook, path: /validate/operator}
    matchConditions:
      - *bearsOurMarks
      - *changesAPodsMarks
      - name: by-operator
        expression: >-
          request.userInfo.username.startsWith("system:serviceaccount:") && [
            (
              object.metadata.?ownerReferences.orValue([]).map(owner,
                owner.?apiVersion.orValue("").split("/")[0] + "/" + owner.?kind.orValue("").lowerAscii() + "s") +
              object.metadata.?labels.orValue({}).map(label,
                label == "sparkoperator.k8s.io/launched-by-spark-operator" ? "sparkoperator.k8s.io/sparkapplications" :
                label == "leaderworkerset.sigs.k8s.io/name" ? "leaderworkerset.x-k8s.io/leaderworkersets" : "") +
              [request.operation == "UPDATE" ? request.resource.group + "/" + request.resource.resource : ""]
            ).filter(resource, resource in [
              "jobset.x-k8s.io/jobsets", "leaderworkerset.x-k8s.io/leaderworkersets",
              "kubeflow.org/jaxjobs", "kubeflow.org/mpijobs", "kubeflow.org/mxjobs", "kubeflow.org/paddlejobs",
              "kubeflow.org/pytorchjobs", "kubeflow.org/tfjobs", "kubeflow.org/xgboostjobs",
              "ray.io/rayclusters", "ray.io/raycronjobs", "ray.io/rayjobs", "ray.io/rayservices",
              "spark.apache.org/sparkapplications", "spark.apache.org/sparkclusters",
              "sparkoperator.k8s.io/scheduledsparkapplications", "sparkoperator.k8s.io/sparkapplications",
              "sparkoperator.k8s.io/sparkconnects", "trainer.kubeflow.org/trainjobs"
            ]).map(resource, resource.split("/"))
          ].exists(found, size(found) > 0 &&
            authorizer.group(found[0][0]).resource(found[0][1]).subresource("finalizers")
              .namespace(request.userInfo.username.split(":")[2] == "spark-operator" ? request.namespace : "")
              .check("update").allowed() &&
            !authorizer.group(found[0][0] == "spark.apache.org" ? "*" : found[0][0]).resource("*")
              .check("update").allowed())
