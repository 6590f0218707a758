import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scheduler", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CauseNode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("first_seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="CauseQueue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.TextField(blank=True, help_text="Empty for pods that no queue accepts."),
                ),
                ("tasks", models.BigIntegerField()),
                ("first_seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="CauseTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.TextField()),
                ("queue", models.TextField(blank=True)),
                ("first_seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ConfigChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.IntegerField()),
                ("queue", models.TextField(blank=True)),
                ("setting", models.TextField()),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Disagreement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("epoch", models.BigIntegerField(default=0, editable=False)),
                (
                    "kind",
                    models.TextField(
                        choices=[("would_hold", "would_hold"), ("would_start", "would_start")]
                    ),
                ),
                ("uid", models.TextField()),
                ("namespace", models.TextField()),
                ("name", models.TextField()),
                (
                    "queue",
                    models.TextField(blank=True, help_text="Empty if no queue accepts the pod."),
                ),
                ("application", models.TextField(blank=True)),
                ("user", models.TextField(blank=True)),
                (
                    "node",
                    models.TextField(
                        help_text="Where it was bound, or where Berthline would start it."
                    ),
                ),
                (
                    "cause_kind",
                    models.TextField(
                        choices=[
                            ("queue", "queue"),
                            ("user", "user"),
                            ("group", "group"),
                            ("applications", "applications"),
                            ("placement", "placement"),
                            ("gang", "gang"),
                            ("nodes", "nodes"),
                            ("other", "other"),
                        ]
                    ),
                ),
                ("cause_queue", models.TextField(blank=True)),
                ("cause_subject", models.TextField(blank=True)),
                ("cause_resource", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                (
                    "since",
                    models.DateTimeField(
                        help_text="When it was bound, or could first have started."
                    ),
                ),
                (
                    "until",
                    models.DateTimeField(
                        help_text="Null while it is still left waiting.", null=True
                    ),
                ),
                (
                    "outcome",
                    models.TextField(
                        blank=True,
                        choices=[("bound", "bound"), ("gone", "gone"), ("withdrawn", "withdrawn")],
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.TextField(db_index=True)),
                ("author", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "ended",
                    models.DateTimeField(
                        help_text="When somebody ended it, if anybody has.", null=True
                    ),
                ),
                ("ended_by", models.TextField(blank=True)),
                ("ended_reason", models.TextField(blank=True)),
                ("resources", models.JSONField()),
                ("until", models.DateTimeField(db_index=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="LedgerHorizon",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("intervals", models.BigIntegerField(default=0)),
                ("totals", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.TextField(db_index=True)),
                ("author", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "ended",
                    models.DateTimeField(
                        help_text="When somebody ended it, if anybody has.", null=True
                    ),
                ),
                ("ended_by", models.TextField(blank=True)),
                ("ended_reason", models.TextField(blank=True)),
                (
                    "from_above",
                    models.BooleanField(
                        default=False,
                        help_text="Its author outranks the queue's own leads, who cannot end it.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("digest", models.TextField()),
                ("body", models.TextField()),
                (
                    "asked",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("answer", models.BinaryField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="UsageInterval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.TextField()),
                ("user", models.TextField(blank=True)),
                ("requests", models.TextField()),
                ("epoch", models.BigIntegerField()),
                ("serial", models.BigIntegerField()),
                ("uid", models.TextField()),
                ("started", models.BigIntegerField()),
                ("ended", models.BigIntegerField(null=True)),
                ("rolled_up", models.BooleanField(db_default=False)),
            ],
        ),
        migrations.CreateModel(
            name="UsageTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.TextField()),
                ("user", models.TextField(blank=True)),
                ("requests", models.TextField()),
                ("day", models.BigIntegerField()),
                ("digest", models.TextField()),
                ("milliseconds", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="WaitCause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("queue", "queue"),
                            ("user", "user"),
                            ("group", "group"),
                            ("applications", "applications"),
                            ("placement", "placement"),
                            ("gang", "gang"),
                            ("nodes", "nodes"),
                            ("other", "other"),
                        ]
                    ),
                ),
                ("level", models.TextField(blank=True)),
                ("subject", models.TextField(blank=True)),
                ("resource", models.TextField(blank=True)),
                (
                    "reason",
                    models.TextField(
                        blank=True, help_text="Why nodes refuse, for the kind `nodes`."
                    ),
                ),
                ("last_seen", models.DateTimeField()),
                ("ended", models.BooleanField(db_default=False)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="task",
            name="task_by_application",
        ),
        migrations.RemoveIndex(
            model_name="task",
            name="task_by_name",
        ),
        migrations.RemoveIndex(
            model_name="task",
            name="task_by_user",
        ),
        migrations.AddField(
            model_name="leader",
            name="metrics",
            field=models.TextField(db_default=""),
        ),
        migrations.AddField(
            model_name="leader",
            name="shadow",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="queue",
            name="granted",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="queue",
            name="paused",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="By a pause of its own or of an ancestor.",
            ),
        ),
        migrations.AddField(
            model_name="usagesample",
            name="longest_wait",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="usagesample",
            name="starts",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="usagesample",
            name="total_wait",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["application", "namespace"],
                name="task_by_application",
                opclasses=["text_pattern_ops", "text_pattern_ops"],
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["name"], name="task_by_name", opclasses=["text_pattern_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["user"], name="task_by_user", opclasses=["text_pattern_ops"]
            ),
        ),
        migrations.AddField(
            model_name="configchange",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="changes",
                to="scheduler.configrevision",
            ),
        ),
        migrations.AddIndex(
            model_name="disagreement",
            index=models.Index(fields=["since"], name="disagreement_by_age"),
        ),
        migrations.AddIndex(
            model_name="disagreement",
            index=models.Index(fields=["until"], name="disagreement_by_end"),
        ),
        migrations.AddConstraint(
            model_name="disagreement",
            constraint=models.UniqueConstraint(fields=("uid", "kind"), name="disagreement_once"),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended", None)), fields=("queue",), name="one_pause_in_force"
            ),
        ),
        migrations.AddIndex(
            model_name="usageinterval",
            index=models.Index(fields=["uid"], name="interval_by_pod"),
        ),
        migrations.AddIndex(
            model_name="usageinterval",
            index=models.Index(
                condition=models.Q(("rolled_up", False)),
                fields=["id"],
                name="interval_not_rolled_up",
            ),
        ),
        migrations.AddIndex(
            model_name="usageinterval",
            index=models.Index(
                condition=models.Q(("rolled_up", True)),
                fields=["ended", "id", "started"],
                name="interval_rolled_up",
            ),
        ),
        migrations.AddConstraint(
            model_name="usageinterval",
            constraint=models.UniqueConstraint(fields=("epoch", "serial"), name="interval_once"),
        ),
        migrations.AddConstraint(
            model_name="usagetotal",
            constraint=models.UniqueConstraint(fields=("day", "digest"), name="total_once"),
        ),
        migrations.AddIndex(
            model_name="waitcause",
            index=models.Index(fields=["last_seen"], name="cause_by_age"),
        ),
        migrations.AddConstraint(
            model_name="waitcause",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended", False)), fields=("digest",), name="cause_open_once"
            ),
        ),
        migrations.AddField(
            model_name="causetask",
            name="cause",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="scheduler.waitcause",
            ),
        ),
        migrations.AddField(
            model_name="causequeue",
            name="cause",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="queues",
                to="scheduler.waitcause",
            ),
        ),
        migrations.AddField(
            model_name="causenode",
            name="cause",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="nodes",
                to="scheduler.waitcause",
            ),
        ),
        migrations.AddConstraint(
            model_name="configchange",
            constraint=models.UniqueConstraint(fields=("revision", "line"), name="change_once"),
        ),
        migrations.AddConstraint(
            model_name="causetask",
            constraint=models.UniqueConstraint(fields=("cause", "uid"), name="cause_task_once"),
        ),
        migrations.AddConstraint(
            model_name="causequeue",
            constraint=models.UniqueConstraint(fields=("cause", "queue"), name="cause_queue_once"),
        ),
        migrations.AddConstraint(
            model_name="causenode",
            constraint=models.UniqueConstraint(fields=("cause", "name"), name="cause_node_once"),
        ),
    ]
