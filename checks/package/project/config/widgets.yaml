apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: widgets, kind: Widget }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            colour:
              type: string
              x-kubernetes-validations: [{ rule: "self.matches('^gr') && size(bytes(self)) < 9", message: not green }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { colour: green }
