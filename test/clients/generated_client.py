"""Uses the client that generated.test.ts makes from /swagger.json, and prints what it got."""

import json
import sys

from spinifex_client import Client
from spinifex_client.api.access_control import check_capture, get_rule, save_rules
from spinifex_client.api.crawls_and_files import get_summary
from spinifex_client.api.loading import load_captures
from spinifex_client.api.queries import find_captures, find_captures_at_access_point
from spinifex_client.models import FindCapturesSort, PeriodDraft, RuleDraft
from spinifex_client.types import File

client = Client(base_url=sys.argv[1])
with open("sample/herbarium.cdx", "rb") as index:
    loaded = load_captures.sync("demo", client=client, body=File(payload=index))

closest = find_captures.sync(
    "demo", client=client, url_query="herbarium.example", sort=FindCapturesSort.CLOSEST, closest="2020", limit=3
)
draft = RuleDraft(policy_id=1, url_patterns=["*.herbarium.example"], period=PeriodDraft(years=500))
created = save_rules.sync("demo", client=client, body=draft)
rule = get_rule.sync("demo", int(created.id), client=client)
decision = check_capture.sync("demo", "public", client=client, url_query="herbarium.example", timestamp="2020")
missing = get_rule.sync_detailed("demo", 99, client=client)

print(
    json.dumps(
        {
            "loaded": loaded,
            "closest": closest,
            "captures": get_summary.sync("demo", client=client, url_query="*").captures,
            "rule": [rule.url_patterns, rule.period.years, rule.captured],
            "decision": [decision.allowed, decision.rule.id == rule.id],
            "public": find_captures_at_access_point.sync("demo", "public", client=client, url_query="herbarium.example"),
            "missing": [missing.status_code, missing.headers["spinifex-error"]],
        }
    )
)
