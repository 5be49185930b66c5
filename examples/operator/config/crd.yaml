apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { plural: websites, kind: Website }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [html]
              properties:
                html: { type: string, minLength: 1 }
                image: { type: string, default: "nginx:1.27" }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
                ready: { type: boolean }
