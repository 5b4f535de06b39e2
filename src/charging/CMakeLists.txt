covey_library(charging
  SOURCES backtest.cpp backtest_report.cpp carry.cpp checks.cpp clock.cpp dispatch.cpp files.cpp
    flow.cpp plan.cpp plan_report.cpp price_file.cpp result_folder.cpp rule.cpp schedule.cpp
    site_clock.cpp table_file.cpp tariff.cpp words.cpp
  LINKS PUBLIC covey_io covey_report)
