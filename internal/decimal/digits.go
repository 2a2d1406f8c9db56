package decimal

import "strings"

// SignificantDigits returns the digits of a number's text without its sign, marks and exponent, or zeros at either end.
func SignificantDigits(number string) string {
	var digits []byte
	for i := 0; i < len(number) && number[i] != 'e' && number[i] != 'E'; i++ {
		if number[i] >= '0' && number[i] <= '9' {
			digits = append(digits, number[i])
		}
	}
	return strings.Trim(string(digits), "0")
}
