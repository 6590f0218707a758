from berthline.settings import *  # noqa: F403

ROOT_URLCONF = "berthline.demo.urls"
# Cookies ignore the port, so a shared name would sign the visitor out of a real instance.
SESSION_COOKIE_NAME = "berthline_demo_session"
