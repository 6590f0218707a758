import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scheduler", "0009_runtime_limits"),
    ]

    operations = [
        migrations.CreateModel(
            name="MaintenanceWindow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
                    "selector",
                    models.TextField(help_text="A label selector for nodes, as kubectl takes it."),
                ),
                ("since", models.DateTimeField()),
                ("until", models.DateTimeField(db_index=True)),
                (
                    "lead",
                    models.TextField(
                        default="24h",
                        help_text="How long before it pods with no limit are kept off.",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
