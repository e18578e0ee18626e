simqd_service_program(test_cases runner.c)
simqd_service_test(cases_cpu test_cases cpu)
simqd_service_test(cases_gpu test_cases gpu)
