from django import template

from dashboard import wording

register = template.Library()
register.filter("every_amount", wording.every_amount)
