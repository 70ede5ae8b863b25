"""The methods of the five studies."""

from app.forecasting.forecaster import Forecaster
from app.forecasting.studies.arima.forecasters import Arima, Sarima
from app.forecasting.studies.boosted_regression import BoostedRegression
from app.forecasting.studies.bp_network import BpNetwork
from app.forecasting.studies.cart import Cart
from app.forecasting.studies.lwlr import Lwlr, LwlrEnsemble, LwlrKmeans, LwlrMixedKernel, LwlrTree
from app.forecasting.studies.negative_binomial import NegativeBinomial
from app.forecasting.studies.network_designer import NetworkDesigner
from app.forecasting.studies.random_forest import RandomForest
from app.forecasting.studies.stepwise_linear import StepwiseLinear
from app.forecasting.studies.svr import Svr

STUDY_FORECASTERS: tuple[type[Forecaster], ...] = (
    *(Svr, RandomForest, BpNetwork),
    *(NetworkDesigner, Arima),
    *(Cart, Lwlr, LwlrEnsemble, LwlrMixedKernel, LwlrTree, LwlrKmeans),
    Sarima,
    *(StepwiseLinear, NegativeBinomial, BoostedRegression),
)
