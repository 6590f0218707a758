import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="ConfigRevision",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("text", models.TextField()),
                ("warnings", models.JSONField(default=list)),
                ("author", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "configuration revision",
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Leader",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("epoch", models.BigIntegerField(default=0)),
                ("batch", models.BigIntegerField(default=0)),
                ("active", models.BooleanField(default=False)),
                ("heartbeat", models.DateTimeField(null=True)),
                ("revision", models.BigIntegerField(null=True)),
                ("drift", models.BigIntegerField(default=0)),
                ("problems", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("labels", models.JSONField(default=dict)),
                ("taints", models.JSONField(default=list)),
                ("cordoned", models.BooleanField(default=False)),
                ("allocatable", models.JSONField(default=dict)),
                ("allocated", models.JSONField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("path", models.TextField(primary_key=True, serialize=False)),
                ("parent", models.TextField(blank=True, help_text="Empty for root.")),
                ("is_parent", models.BooleanField(default=False)),
                (
                    "dynamic",
                    models.BooleanField(default=False, help_text="Made by a placement rule."),
                ),
                (
                    "draining",
                    models.BooleanField(default=False, help_text="Removed, but it still has pods."),
                ),
                ("max", models.JSONField(default=dict)),
                ("effective_max", models.JSONField(default=dict)),
                ("guaranteed", models.JSONField(default=dict)),
                (
                    "max_applications",
                    models.BigIntegerField(default=0, help_text="Zero is unlimited."),
                ),
                ("properties", models.JSONField(default=dict)),
                ("allocated", models.JSONField(default=dict)),
                ("pending", models.JSONField(default=dict)),
                ("running_applications", models.BigIntegerField(default=0)),
                ("over_quota", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reservation",
            fields=[
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                (
                    "uid",
                    models.TextField(
                        help_text="Of the pod, or of a gang's first member.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("namespace", models.TextField()),
                ("name", models.TextField()),
                ("application", models.TextField()),
                ("queue", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("starvation", "starvation"),
                            ("preemption", "preemption"),
                            ("placeholder", "placeholder"),
                        ]
                    ),
                ),
                ("since", models.DateTimeField()),
                ("members", models.BigIntegerField(default=1)),
                ("requests", models.JSONField(default=dict)),
                ("nodes", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Application",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("namespace", models.TextField()),
                ("name", models.TextField(help_text="Its id, given or generated.")),
                ("queue", models.TextField()),
                ("user", models.TextField(blank=True)),
                ("group", models.TextField(blank=True)),
                ("submitted", models.DateTimeField()),
                ("running", models.BooleanField(default=False)),
                ("allocated", models.JSONField(default=dict)),
                ("pending", models.JSONField(default=dict)),
                (
                    "gang_state",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("gathering", "gathering"),
                            ("waiting", "waiting"),
                            ("started", "started"),
                            ("dissolved", "dissolved"),
                            ("failed", "failed"),
                        ],
                    ),
                ),
                ("gang_size", models.BigIntegerField(default=0)),
                ("gang_members", models.BigIntegerField(default=0)),
                ("gang_placeholders", models.BigIntegerField(default=0)),
                ("gang_fitting", models.BigIntegerField(default=0)),
                ("gang_deadline", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["queue"], name="application_by_queue")],
                "constraints": [
                    models.UniqueConstraint(fields=("name", "namespace"), name="application_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("task", "task"),
                            ("user", "user"),
                            ("group", "group"),
                            ("queue", "queue"),
                            ("scheduler", "scheduler"),
                        ]
                    ),
                ),
                (
                    "subject",
                    models.TextField(
                        blank=True, help_text="A pod's UID, a user, a group or a queue."
                    ),
                ),
                ("change", models.TextField()),
                ("queue", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("resources", models.JSONField(default=dict)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["subject", "id"], name="event_by_subject"),
                    models.Index(fields=["at"], name="event_by_age"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Eviction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "rule",
                    models.TextField(
                        choices=[
                            ("guarantee", "guarantee"),
                            ("priority", "priority"),
                            ("daemonset", "daemonset"),
                            ("quota", "quota"),
                        ]
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("node", models.TextField(blank=True)),
                ("victim_started", models.DateTimeField()),
                ("victim", models.JSONField()),
                ("asker", models.JSONField(blank=True, null=True)),
                ("queue", models.TextField()),
                ("victim_uid", models.TextField()),
                ("asker_queue", models.TextField(blank=True)),
                ("asker_uid", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["at"], name="eviction_by_age"),
                    models.Index(fields=["victim_uid"], name="eviction_by_victim"),
                    models.Index(fields=["asker_uid"], name="eviction_by_asker"),
                ],
            },
        ),
        migrations.CreateModel(
            name="QueueFile",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("path", models.TextField(blank=True)),
                ("digest", models.TextField(blank=True)),
                ("problem", models.TextField(blank=True)),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduler.configrevision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("uid", models.TextField(unique=True)),
                ("namespace", models.TextField()),
                ("name", models.TextField()),
                (
                    "queue",
                    models.TextField(blank=True, help_text="Empty while no queue accepts it."),
                ),
                ("application", models.TextField(blank=True)),
                ("user", models.TextField(blank=True)),
                ("group", models.TextField(blank=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("gated", "gated"),
                            ("pending", "pending"),
                            ("skipped", "skipped"),
                            ("unschedulable", "unschedulable"),
                            ("assumed", "assumed"),
                            ("admitted", "admitted"),
                            ("bound", "bound"),
                            ("finished", "finished"),
                        ]
                    ),
                ),
                ("since", models.DateTimeField(help_text="When it entered that state.")),
                ("created", models.DateTimeField()),
                ("node", models.TextField(blank=True)),
                ("priority", models.BigIntegerField(default=0)),
                ("requests", models.JSONField(default=dict)),
                ("message", models.TextField(blank=True)),
                (
                    "cause_kind",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("queue", "queue"),
                            ("user", "user"),
                            ("group", "group"),
                            ("applications", "applications"),
                            ("placement", "placement"),
                            ("gang", "gang"),
                            ("nodes", "nodes"),
                            ("other", "other"),
                        ],
                    ),
                ),
                ("cause_queue", models.TextField(blank=True)),
                ("cause_subject", models.TextField(blank=True)),
                ("cause_resource", models.TextField(blank=True)),
                ("cause_amount", models.BigIntegerField(default=0)),
                ("reasons", models.JSONField(default=dict)),
                ("placeholder", models.BooleanField(default=False)),
                (
                    "gate_mode",
                    models.BooleanField(default=False, help_text="Another scheduler places it."),
                ),
                (
                    "unmetered_devices",
                    models.BooleanField(
                        default=False, help_text="It claims devices that no quota counts."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "id"], name="task_by_state"),
                    models.Index(fields=["state", "since"], name="task_by_age"),
                    models.Index(fields=["queue", "state"], name="task_by_queue"),
                    models.Index(fields=["application", "namespace"], name="task_by_application"),
                    models.Index(fields=["name"], name="task_by_name"),
                    models.Index(fields=["node"], name="task_by_node"),
                    models.Index(fields=["user"], name="task_by_user"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("kind", models.TextField(choices=[("user", "user"), ("group", "group")])),
                ("name", models.TextField()),
                ("queue", models.TextField()),
                ("used", models.JSONField(default=dict)),
                ("applications", models.BigIntegerField(default=0)),
                ("max", models.JSONField(default=dict)),
                (
                    "max_applications",
                    models.BigIntegerField(default=0, help_text="Zero is unlimited."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["kind", "name"], name="usage_by_tracker"),
                    models.Index(fields=["queue"], name="usage_by_queue"),
                ],
            },
        ),
        migrations.CreateModel(
            name="UsageSample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "resolution",
                    models.IntegerField(
                        choices=[(5, "Fine"), (300, "Medium"), (3600, "Coarse")], default=5
                    ),
                ),
                ("allocated", models.JSONField(default=dict)),
                ("pending", models.JSONField(default=dict)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["resolution", "at"], name="sample_by_resolution"),
                    models.Index(fields=["at"], name="sample_by_age"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("queue", "at", "resolution"), name="sample_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PredicateFailure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                ("reason", models.TextField()),
                ("queue", models.TextField(blank=True)),
                ("nodes", models.BigIntegerField()),
                ("since", models.DateTimeField()),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="failures",
                        to="scheduler.task",
                        to_field="uid",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["reason", "nodes", "since"], name="failure_by_reason")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("task", "reason"), name="failure_once")
                ],
            },
        ),
    ]
