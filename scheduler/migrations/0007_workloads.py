from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scheduler", "0006_cluster_kind"),
    ]

    operations = [
        migrations.AddField(
            model_name="application",
            name="gang_succeeded",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="application",
            name="recovery_deadlines",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="application",
            name="workload_kind",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="application",
            name="workload_name",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="eviction",
            name="asker_workload",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="eviction",
            name="victim_workload",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="reservation",
            name="workload_kind",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="reservation",
            name="workload_name",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="job",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="workload_kind",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="workload_name",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="usageinterval",
            name="workload",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AlterField(
            model_name="application",
            name="gang_state",
            field=models.TextField(
                blank=True,
                choices=[
                    ("gathering", "gathering"),
                    ("waiting", "waiting"),
                    ("started", "started"),
                    ("broken", "broken"),
                    ("dissolved", "dissolved"),
                    ("failed", "failed"),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="eviction",
            name="rule",
            field=models.TextField(
                choices=[
                    ("guarantee", "guarantee"),
                    ("priority", "priority"),
                    ("daemonset", "daemonset"),
                    ("quota", "quota"),
                    ("broken_gang", "broken_gang"),
                ]
            ),
        ),
        migrations.AddIndex(
            model_name="eviction",
            index=models.Index(fields=["victim_workload"], name="eviction_by_victim_workload"),
        ),
        migrations.AddIndex(
            model_name="eviction",
            index=models.Index(fields=["asker_workload"], name="eviction_by_asker_workload"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("workload_name__isnull", False)),
                fields=["workload_name"],
                name="task_by_workload",
                opclasses=["text_pattern_ops"],
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("job__isnull", False)),
                fields=["job"],
                name="task_by_job",
                opclasses=["text_pattern_ops"],
            ),
        ),
    ]
