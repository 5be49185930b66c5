# For https://pre-commit.com. All files go to one run, so that CRDs and policies apply across them. See docs/check.md.
- id: pinnace-check
  name: pinnace check
  description: Says whether a Kubernetes cluster would take these manifests
  entry: pinnace check --skip-other-files
  language: node
  files: \.(ya?ml|json)$
  require_serial: true

- id: pinnace-check-system
  name: pinnace check
  description: The same, with the pinnace that is on the PATH
  entry: pinnace check --skip-other-files
  language: system
  files: \.(ya?ml|json)$
  require_serial: true
