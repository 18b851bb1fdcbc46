import tomllib
from collections import defaultdict

import pytest
import yaml

from splitjudge.schemas.settings import Settings, load_settings
from splitjudge.schemas.topics import INPUT_TOPICS
from tests.deploy.tools import CHART, EVERYTHING, ROOT, pods, render, run, variables_of

pytestmark = pytest.mark.slow

ANY_SECRET = defaultdict(lambda: defaultdict(lambda: "secret"))


@pytest.fixture(scope="module")
def everything():
    return render("--values", EVERYTHING)


def test_the_chart_lints_and_has_the_projects_version():
    run("helm", "lint", "--strict", CHART, "--values", EVERYTHING)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_every_variable_is_a_setting_and_arrives_unchanged(everything, monkeypatch):
    known = {f"SPLITJUDGE_{name.upper()}" for name in Settings.model_fields} | {"PGSSLROOTCERT"}
    for pod in pods(everything).values():
        assert set(variables_of(pod, ANY_SECRET)) <= known
    for name, value in variables_of(pods(everything)["worker"], ANY_SECRET).items():
        monkeypatch.setenv(name, value)
    settings = load_settings()
    assert [each.pattern for each in settings.mask_patterns] == [r"\$$(\d+)$"]
    assert settings.judge_backlog == 2_000_000
    assert settings.judge_parameters == {"temperature": 0}
    assert settings.replication_factor == 3


def test_a_secret_reaches_only_the_roles_that_use_it(everything):
    def holders(name):
        found = pods(everything).items()
        return {role for role, pod in found if name in variables_of(pod, ANY_SECRET)}

    assert holders("SPLITJUDGE_ADMIN_KEY") == {"serve"}
    assert holders("SPLITJUDGE_JUDGE_API_KEY") == {"judge", "serve"}
    assert holders("SPLITJUDGE_WEBHOOK_SECRET") == {"worker"}


def test_containers_are_read_only_and_outlast_the_drain(everything):
    for pod in pods(everything).values():
        assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
        drain = int(variables_of(pod, ANY_SECRET)["SPLITJUDGE_DRAIN_SECONDS"])
        assert pod["spec"]["terminationGracePeriodSeconds"] > drain + 5


def test_workers_scale_on_every_input_topic_up_to_the_partitions(everything):
    scaler = everything["ScaledObject", "splitjudge-worker"]["spec"]
    assert scaler["maxReplicaCount"] == 6
    assert [trigger["metadata"]["topic"] for trigger in scaler["triggers"]] == [
        topic.under("splitjudge") for topic in INPUT_TOPICS
    ]


@pytest.mark.parametrize("role", ["worker", "judge"])
def test_a_scaler_refers_to_objects_of_the_release(everything, role):
    scaler = everything["ScaledObject", f"splitjudge-{role}"]["spec"]
    target = everything[scaler["scaleTargetRef"]["kind"], scaler["scaleTargetRef"]["name"]]
    assert "replicas" not in target["spec"]
    for trigger in scaler["triggers"]:
        assert ("TriggerAuthentication", trigger["authenticationRef"]["name"]) in everything


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("worker.replicaCount=3", "replicaCount"),
        ("kafka.partitions=0", "partitions"),
        ("kafka.securityProtocol=TLS", "securityProtocol"),
        ("kafka.securityProtocol=SASL_SSL", "secrets.kafkaUsername.name"),
        ("secrets.databaseUrl.name=", "databaseUrl"),
        ("settings.PARTITIONS=3", "settings.PARTITIONS"),
        ("settings.DATABASE_URL=x", "settings.DATABASE_URL"),
        ("settings.SPLITJUDGE_JUDGE_MODEL=x", "SPLITJUDGE_JUDGE_MODEL"),
        ("worker.autoscaling.minReplicas=0", "minReplicas"),
        ("ingress.enabled=true", "ingress.host"),
    ],
)
def test_a_wrong_value_is_refused_by_name(setting, named):
    result = run("helm", "template", CHART, "--set", setting, check=False)
    assert result.returncode != 0
    assert named in result.stderr


def test_the_compose_file_is_valid_and_sets_only_real_settings():
    secrets = {"POSTGRES_PASSWORD": "p", "SPLITJUDGE_ADMIN_KEY": "k"}
    file = ROOT / "deploy" / "compose.yaml"
    config = yaml.safe_load(run("docker-compose", "-f", file, "config", variables=secrets).stdout)
    known = {f"SPLITJUDGE_{name.upper()}" for name in Settings.model_fields} | {"PGPASSWORD"}
    for role in ("migrate", "worker", "judge", "serve"):
        service = config["services"][role]
        assert service["command"][0] == role
        assert set(service["environment"]) <= known
