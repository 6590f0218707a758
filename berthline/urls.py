from django.contrib import admin
from django.urls import include, path

from api.metrics.view import Metrics

handler500 = "dashboard.views.errors.server_error"

admin.autodiscover()

urlpatterns = [
    path("api/v1/", include("api.urls")),
    path("metrics", Metrics.as_view()),
    path("ws/v1/metrics", Metrics.as_view()),
    path("", include("api.yunikorn.urls")),
    path("admin/", admin.site.urls),
    path("", include("dashboard.urls")),
]
