import mlflow.pyfunc
import served_model


class Forecasts(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        return served_model.forecast(int(model_input[0]))


mlflow.pyfunc.save_model("saved", python_model=Forecasts(), pip_requirements=[])
