"""Asks a second model when the first gives nothing usable."""

from monitor.models.base import Model, ModelError, Reply, Request, Wrapper


class Fallback(Wrapper):
    def __init__(self, first: Model, second: Model) -> None:
        super().__init__(first)
        self._second = second

    async def complete(self, request: Request) -> Reply:
        try:
            reply = await self._model.complete(request)
        except ModelError as error:
            first = error
        else:
            if request.readable(reply.text):
                return reply
            first = ModelError(f"{self.name}: the reply was unreadable", usage=reply.usage)

        try:
            reply = await self._second.complete(request)
        except ModelError as second:
            raise ModelError(
                str(first) if str(first) == str(second) else f"{first}; then the fallback, {second}",
                final=first.final and second.final,
                usage=first.usage + second.usage,
            ) from None
        return Reply(reply.text, first.usage + reply.usage)

    async def aclose(self) -> None:
        try:
            await super().aclose()
        finally:
            await self._second.aclose()
