import pytest
from kubernetes import client, watch


def create_website(cluster, html):
    body = {"apiVersion": "example.com/v1", "kind": "Website", "metadata": {"name": "home"}, "spec": {"html": html}}
    return client.CustomObjectsApi(cluster).create_namespaced_custom_object("example.com", "v1", "default", "websites", body)


def test_a_website_gets_the_default_image(cluster):
    assert create_website(cluster, "<h1>Hello</h1>")["spec"]["image"] == "nginx:1.27"


def test_an_empty_website_is_refused(cluster):
    with pytest.raises(client.ApiException) as refusal:
        create_website(cluster, "")
    assert refusal.value.status == 422


def test_a_pod_runs(cluster):
    core = client.CoreV1Api(cluster)
    core.create_namespaced_pod("default", {"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "nginx"}]}})
    events = watch.Watch().stream(core.list_namespaced_pod, "default", timeout_seconds=10)
    assert any(event["object"].status.phase == "Running" for event in events)
