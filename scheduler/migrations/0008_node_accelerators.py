from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scheduler", "0007_workloads"),
    ]

    operations = [
        migrations.AddField(
            model_name="node",
            name="accelerators",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="node",
            name="domain",
            field=models.JSONField(db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="node",
            name="flavor",
            field=models.TextField(blank=True, db_default="", help_text="Empty if it has none."),
        ),
        migrations.AlterField(
            model_name="task",
            name="unmetered_devices",
            field=models.BooleanField(
                default=False, help_text="True if no quota counts the devices of the pod's claims."
            ),
        ),
    ]
