from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scheduler", "0008_node_accelerators"),
    ]

    operations = [
        migrations.AddField(
            model_name="reservation",
            name="latest_start",
            field=models.DateTimeField(
                help_text="When the run-time limits of the pods in its way end, if they have any.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="grace_period",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="task",
            name="runtime_deadline",
            field=models.DateTimeField(
                help_text="When its run-time limit ends. Null unless it is bound and has one.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="runtime_limit",
            field=models.BigIntegerField(
                help_text="In seconds: its `activeDeadlineSeconds`, or what its queue gives it.",
                null=True,
            ),
        ),
    ]
