"""The standard curves of the textbooks, under their usual names and with their usual constants."""

from dataclasses import replace
from functools import cache

from gpstudio.task.lines.curve_family import CurveFamily, Role, Usage

RATE, DECAY, ENERGY, BARRIER, FREQUENCY = Role.RATE, Role.DECAY, Role.ENERGY, Role.BARRIER, Role.FREQUENCY
PLACE, OFFSET, WIDTH, SCALE = Role.PLACE, Role.OFFSET, Role.WIDTH, Role.SCALE
POWER, SHAPE, SHARE, PHASE, AMOUNT = Role.POWER, Role.SHAPE, Role.SHARE, Role.PHASE, Role.AMOUNT
EVERYDAY, COMMON, SPECIAL, RARE, SYNONYM = Usage


def _curve(name: str, formula: str, usage: Usage, **roles: Role) -> CurveFamily:
    return CurveFamily(name, formula, usage, roles)


def _surface(name: str, formula: str, usage: Usage, of_z: str = "", **roles: Role) -> CurveFamily:
    """`of_z` is the constant that goes with the second input."""
    return CurveFamily(name, formula, usage, roles, ("x", "z"), {of_z: "z"})


def _falling(curve: CurveFamily, *constants: str) -> CurveFamily:
    return replace(curve, descending=constants)


def _symmetric(surface: CurveFamily) -> CurveFamily:
    return replace(surface, is_symmetric=True)


def _pole(curve: CurveFamily) -> CurveFamily:
    return replace(curve, is_infinite_at_zero=True)


def _from(limit: str, curve: CurveFamily) -> CurveFamily:
    """Its formula is undefined at x = 0, where it tends to this."""
    return replace(curve, limit_at_zero=limit)


_BELL = "exp(-(x - mu)**2/(2*sigma**2))"
_WAVE = {"a": AMOUNT, "omega": FREQUENCY, "phi": PHASE}

# fmt: off
FIELDS: dict[str, tuple[CurveFamily, ...]] = {
    "Lines and powers": (
        _curve("Straight line", "a + b*x", EVERYDAY),
        _curve("Proportion", "a*x", EVERYDAY),
        _curve("Parabola", "a + b*t + c*t**2", COMMON),
        _curve("Parabola through the origin", "a*x + b*x**2", SPECIAL),
        _curve("Cubic", "a + b*t + c*t**2 + d*t**3", SPECIAL),
        _curve("Power law", "a*x**b", EVERYDAY, b=POWER),
        _curve("Power law, over a baseline", "a*x**b + c", SPECIAL, b=POWER),
        _curve("Shifted power law", "a*(x + c)**b", RARE, c=OFFSET, b=POWER),
        _curve("Square law", "a*x**2", COMMON),
        _curve("Square-root law", "a*sqrt(x)", COMMON),
        _pole(_curve("Inverse proportion", "a/x", COMMON)),
        _pole(_curve("Inverse proportion, over a baseline", "a/x + c", SPECIAL)),
        _pole(_curve("Inverse-square law", "a/x**2", SPECIAL)),
        _curve("Hyperbola", "a + b/(x + c)", RARE, c=OFFSET),
        _pole(_curve("Logarithm", "a + b*log(x)", COMMON)),
        _curve("Shifted logarithm", "a + b*log(x + c)", RARE, c=OFFSET),
        _curve("Broken line", "a + b*t + c*max(x - knot, 0)", SPECIAL, knot=PLACE),
    ),
    "Growth": (
        _curve("Exponential", "a*exp(k*t)", EVERYDAY, k=RATE),
        _curve("Exponential growth, over a baseline", "a*exp(k*t) + c", SPECIAL, k=DECAY),
        _curve("Rise to a level", "a*(1 - exp(-k*x))", COMMON, k=DECAY),
        _curve("S-curve (logistic growth)", "L/(1 + exp(-k*(x - m)))", COMMON, k=RATE, m=PLACE),
        _curve("S-curve between two levels (Boltzmann)", "y1 + (y2 - y1)/(1 + exp(-(x - m)/w))", SPECIAL,
               m=PLACE, w=WIDTH),
        _curve("Gompertz growth", "L*exp(-exp(-k*(x - m)))", SPECIAL, k=RATE, m=PLACE),
        _curve("Richards growth", "L/(1 + exp(-k*(x - m)))**(1/nu)", RARE, k=DECAY, m=PLACE, nu=SHAPE),
        _curve("Von Bertalanffy growth", "L*(1 - exp(-k*(x - x0)))", SYNONYM, k=DECAY),
        _curve("Chapman–Richards growth", "L*(1 - exp(-k*x))**p", RARE, k=DECAY, p=SHAPE),
        _curve("Weibull growth (Avrami)", "L*(1 - exp(-(x/tau)**n))", SPECIAL, tau=SCALE, n=SHAPE),
        _curve("Rise and fall (Ricker)", "a*x*exp(-k*x)", SPECIAL, k=DECAY),
    ),
    "Decay": (
        _curve("Decay to a level", "a*exp(-k*t) + c", COMMON, k=DECAY),
        _curve("Half-life, over a background", "a*2**(-t/t_half) + background", SYNONYM, t_half=WIDTH),
        _falling(_curve("Two decays", "a1*exp(-k1*t) + a2*exp(-k2*t)", SPECIAL, k1=DECAY, k2=DECAY), "k1", "k2"),
        _falling(_curve("Two decays to a level", "a1*exp(-k1*t) + a2*exp(-k2*t) + c", RARE, k1=DECAY, k2=DECAY),
                 "k1", "k2"),
        _curve("Stretched exponential", "a*exp(-(x/tau)**beta)", SPECIAL, tau=SCALE, beta=SHAPE),
        _curve("Second-order decay", "a/(1 + k*x)", SPECIAL, k=DECAY),
        _curve("Power law with a cut-off", "a*x**b*exp(-k*x)", SPECIAL, b=POWER, k=DECAY),
    ),
    "Kinetics": (
        _curve("Saturation (Michaelis–Menten)", "Vmax*x/(Km + x)", COMMON, Km=SCALE),
        _curve("Substrate inhibition (Haldane)", "Vmax*x/(Km + x + x**2/Ki)", RARE, Km=SCALE, Ki=SCALE),
        _curve("Saturation and a linear part", "Bmax*x/(Kd + x) + b*x", RARE, Kd=SCALE),
        _from("0", _curve("Arrhenius", "A*exp(-B/x)", COMMON, B=BARRIER)),
        _falling(_curve("Absorption and elimination (Bateman)", "a*(exp(-ke*x) - exp(-ka*x))", SPECIAL,
                        ka=DECAY, ke=DECAY), "ka", "ke"),
        _curve("Logarithmic uptake (Elovich)", "a*log(1 + k*x)", RARE, k=DECAY),
    ),
    "Dose and response": (
        _curve("Dose and response (Hill)", "Einf + (E0 - Einf)/(1 + (x/EC50)**n)", COMMON, EC50=SCALE, n=SHAPE),
        _curve("Response from zero (Hill)", "Emax*x**n/(EC50**n + x**n)", SPECIAL, EC50=SCALE, n=SHAPE),
        _curve("Inhibition to zero (log-logistic)", "E0/(1 + (x/IC50)**n)", SPECIAL, IC50=SCALE, n=SHAPE),
        _curve("Saturation over a baseline (Emax)", "E0 + Emax*x/(EC50 + x)", SPECIAL, EC50=SCALE),
        _curve("Five-parameter logistic", "Einf + (E0 - Einf)/(1 + (x/c)**n)**s", RARE, c=SCALE, n=SHAPE, s=SHAPE),
        _curve("Weibull response", "Einf + (E0 - Einf)*exp(-(x/c)**n)", RARE, c=SCALE, n=SHAPE),
    ),
    "Peaks": (
        _curve("Gaussian peak", f"a*{_BELL} + c", COMMON, mu=PLACE, sigma=WIDTH),
        _curve("Gaussian peak, with no baseline", f"a*{_BELL}", COMMON, mu=PLACE, sigma=WIDTH),
        _curve("Gaussian peak on a slope", f"a*{_BELL} + c + b*t", RARE, mu=PLACE, sigma=WIDTH),
        _falling(_curve("Two Gaussian peaks",
                        "a1*exp(-(x - mu1)**2/(2*sigma1**2)) + a2*exp(-(x - mu2)**2/(2*sigma2**2)) + c", RARE,
                        mu1=PLACE, sigma1=WIDTH, mu2=PLACE, sigma2=WIDTH), "mu2", "mu1"),
        _curve("Lorentzian peak", "a/(1 + ((x - m)/w)**2) + c", SPECIAL, m=PLACE, w=WIDTH),
        _curve("Lorentzian peak, with no baseline", "a/(1 + ((x - m)/w)**2)", SPECIAL, m=PLACE, w=WIDTH),
        _from("0", _curve("Log-normal peak", "a*exp(-log(x/m)**2/(2*sigma**2))", RARE, m=SCALE, sigma=SHAPE)),
        _from("0", _curve("Black body, by frequency (Planck)", "a*x**3/(exp(x/b) - 1)", RARE, a=AMOUNT, b=SCALE)),
        _from("0", _curve("Black body, by wavelength (Planck)", "a/(x**5*(exp(b/x) - 1))", RARE, a=AMOUNT, b=SCALE)),
    ),
    "Waves": (
        _curve("Sine wave", "a*sin(omega*t + phi) + c", COMMON, **_WAVE),
        _curve("Sine wave about zero", "a*sin(omega*t + phi)", SPECIAL, **_WAVE),
        _curve("Sine wave on a trend", "a*sin(omega*t + phi) + c + b*t", SPECIAL, **_WAVE),
        _curve("Damped wave", "a*exp(-k*t)*sin(omega*t + phi) + c", SPECIAL, k=RATE, **_WAVE),
        _curve("Damped wave about zero", "a*exp(-k*t)*sin(omega*t + phi)", SPECIAL, k=RATE, **_WAVE),
        _curve("Two harmonics (Fourier series)",
               "a1*sin(omega*t + phi1) + a2*sin(2*omega*t + phi2) + c", RARE,
               a1=AMOUNT, a2=AMOUNT, omega=FREQUENCY, phi1=PHASE, phi2=PHASE),
        _curve("Resonance", "a/sqrt((x0**2 - x**2)**2 + (gamma*x)**2)", RARE, a=AMOUNT, x0=SCALE, gamma=WIDTH),
        _curve("Roll-off (low-pass filter)", "a/sqrt(1 + (x/fc)**2)", RARE, a=AMOUNT, fc=SCALE),
    ),
    "Materials": (
        _pole(_curve("Inverse square root (Hall–Petch)", "sigma0 + k/sqrt(x)", RARE)),
        _curve("Linear and power terms (Ramberg–Osgood)", "a*x + b*x**n", RARE, n=SHAPE),
        _pole(_curve("Viscosity and temperature (Andrade)", "A*exp(B/x)", SPECIAL, B=BARRIER)),
        _curve("Vogel–Fulcher–Tammann (Antoine)", "A*exp(B/(x + C))", SPECIAL, B=ENERGY, C=OFFSET),
        _curve("Shifted inverse (Curie–Weiss)", "C/(x + theta)", RARE, theta=OFFSET),
        _curve("Linear and cubic terms (Debye)", "gamma*x + beta*x**3", RARE),
        _pole(_curve("Inverse square, over a baseline (Cauchy)", "A + B/x**2", RARE)),
        _pole(_curve("Lennard-Jones potential", "4*epsilon*((sigma/x)**12 - (sigma/x)**6)", RARE,
                     epsilon=AMOUNT, sigma=SCALE)),
        _curve("Morse potential", "D0*(1 - exp(-k*(x - r0)))**2 + c", RARE, D0=AMOUNT, k=DECAY, r0=PLACE),
    ),
    "Economics": (
        _pole(_curve("U-curve (average cost)", "a/x + b + c*x", RARE)),
        _curve("Adoption (Bass)", "M*(1 - exp(-k*x))/(1 + r*exp(-k*x))", RARE, M=AMOUNT, k=DECAY, r=SHAPE),
        _from("b0 + b1", _curve("Yield curve (Nelson–Siegel)",
                                "b0 + (b1 + b2)*(1 - exp(-x/tau))*tau/x - b2*exp(-x/tau)", RARE, tau=SCALE)),
    ),
    "Two inputs": (
        _symmetric(_surface("Product", "a*x*z", COMMON)),
        _surface("Ratio", "a*x/z", COMMON),
        _symmetric(_surface("Plane with an interaction", "b0 + b1*x + b2*z + b12*x*z", COMMON)),
        _symmetric(_surface("Quadratic surface", "b0 + b1*x + b2*z + b12*x*z + b11*x**2 + b22*z**2", SPECIAL)),
        _symmetric(_surface("Constant returns (Cobb–Douglas)", "A*x**alpha*z**(1 - alpha)", SPECIAL, alpha=SHARE)),
        _symmetric(_surface("Constant elasticity of substitution", "A*(delta*x**rho + (1 - delta)*z**rho)**(1/rho)",
                            RARE, delta=SHARE, rho=POWER)),
        _surface("Power law with Arrhenius factor", "A*x**n*exp(-B/z)", SPECIAL, "B", n=POWER, B=ENERGY),
        _surface("Competitive inhibition", "Vmax*x/(Km*(1 + z/Ki) + x)", RARE, "Ki", Km=SCALE, Ki=SCALE),
        _surface("Non-competitive inhibition", "Vmax*x/((Km + x)*(1 + z/Ki))", RARE, "Ki", Km=SCALE, Ki=SCALE),
        _surface("Uncompetitive inhibition", "Vmax*x/(Km + x*(1 + z/Ki))", RARE, "Ki", Km=SCALE, Ki=SCALE),
    ),
}
# fmt: on
CURVES = {curve.name: curve for curves in FIELDS.values() for curve in curves}


@cache
def linear_model(input_count: int) -> CurveFamily:
    inputs = _numbered("x", input_count)
    terms = map("{}*{}".format, _numbered("b", input_count), inputs)
    return CurveFamily("Linear model", " + ".join(["b0", *terms]), EVERYDAY, {}, inputs)


@cache
def power_product(input_count: int) -> CurveFamily:
    inputs, powers = _numbered("x", input_count), _numbered("p", input_count)
    formula = "*".join(["k", *map("{}**{}".format, inputs, powers)])
    return CurveFamily("Product of powers", formula, EVERYDAY, dict.fromkeys(powers, POWER), inputs)


def _numbered(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{number + 1}" for number in range(count))
