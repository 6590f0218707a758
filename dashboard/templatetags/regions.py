"""`{% region "name" "topics" %}`: a part of a page that is fetched again when a topic changes.

A refetch asks for the page's own URL and names the regions that it wants in a header. The others
are not rendered, and since views compute their data on demand, their queries are not run.
"""

from dataclasses import dataclass
from functools import partial

from django import template
from django.template.base import FilterExpression, NodeList, Parser, Token
from django.utils.html import format_html

HEADER = "X-Regions"

register = template.Library()


@dataclass
class Region(template.Node):
    name: FilterExpression
    topics: FilterExpression
    nodelist: NodeList

    def render(self, context: template.Context) -> str:
        name = self.name.resolve(context)
        wanted = context["request"].headers.get(HEADER)
        if wanted is None:
            markup = '<div id="{name}" class="region" data-topics="{topics}">{content}</div>'
        elif name in wanted.split():
            # Morphing keeps the elements that stay, and with them focus, selection and scroll.
            markup = '<div id="{name}" hx-swap-oob="innerMorph">{content}</div>'
        else:
            return ""
        content = context["view"].region(name, partial(self.nodelist.render, context))
        return format_html(markup, name=name, topics=self.topics.resolve(context), content=content)


@register.tag
def region(parser: Parser, token: Token) -> Region:
    _, name, topics = token.split_contents()
    nodelist = parser.parse(["endregion"])
    parser.delete_first_token()
    return Region(parser.compile_filter(name), parser.compile_filter(topics), nodelist)
