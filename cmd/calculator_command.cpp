#include "cmd/calculator_command.hpp"

#include "cmd/devices.hpp"
#include "cmd/experiment_command.hpp"
#include "cmd/output.hpp"

namespace cudalab {

Command to_command(const CalculatorCommand& calculator) {
  const auto run = [calculator](const Arguments& arguments) {
    const Output output(arguments);
    output.deliver(calculator.calculate(specs_of(choose_devices(arguments)), flag_texts(calculator.flags, arguments)));
    return ExitCode::ok;
  };
  return {.name = calculator.name,
          .group = Group::machine,
          .summary = calculator.summary,
          .examples = calculator.examples,
          .options = flag_options(calculator.flags) + device_options() + output_options(),
          .run = run};
}

}  // namespace cudalab
