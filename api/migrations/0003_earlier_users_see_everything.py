from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations


def make_viewers_of_root(apps: Apps, _: object) -> None:
    """Before there were roles, whoever could sign in could read everything."""
    role, user = apps.get_model("api", "Role"), apps.get_model(settings.AUTH_USER_MODEL)
    readers = user.objects.filter(is_superuser=False)
    roles = [role(user=reader, kind="viewer", queue="root") for reader in readers]
    role.objects.bulk_create(roles, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("api", "0002_roles")]
    operations = [migrations.RunPython(make_viewers_of_root, migrations.RunPython.noop)]
