from django.contrib.admin import apps


class AdminConfig(apps.SimpleAdminConfig):
    """Leaves it to the URLs to find the pages, so a role that serves none does not load them."""

    default_site = "berthline.admin.Site"
