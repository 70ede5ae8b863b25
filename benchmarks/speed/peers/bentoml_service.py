import bentoml
import served_model


@bentoml.service(workers=1, logging={"access": {"enabled": False}})
class Forecasts:
    @bentoml.api
    def forecast(self, inputs: list[int]) -> list[list[float]]:
        return served_model.forecast(inputs[0])
